"""Learnt weights as an `.npz` of real numbers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rlfabric.ground.arrays import read_arrays, write_arrays
from rlfabric.ground.errors import InputError, quote
from rlfabric.models.fixed import Fixed
from rlfabric.models.gradient import GradientConfig
from rlfabric.models.layout import Array

FORMAT_VERSION = 1
MAX_BYTES = 1 << 28
_SAME_SPEC = "use the spec that it was trained with"

# What gives the weights their meaning, by spec key. A file that states it must agree.
Scaling = Mapping[str, Any]


def write_weights(
    path: Path, weights: Mapping[str, Array], algorithm: str, scaling: Scaling
) -> Path:
    about = {"format_version": FORMAT_VERSION, "algorithm": algorithm}
    return write_arrays(path, {**about, **weights, **scaling})


def read_weights(
    path: Path, config: GradientConfig, algorithm: str, scaling: Scaling
) -> dict[str, Array]:
    """Only the weights themselves are required, so a file may come from any trainer."""
    arrays = read_arrays(path, max_bytes=MAX_BYTES)
    version = arrays.pop("format_version", np.array(FORMAT_VERSION)).tolist()
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {quote(version)}, and this rlfabric reads "
            f"{FORMAT_VERSION}; upgrade it"
        )
    if (saved := str(arrays.pop("algorithm", algorithm))) != algorithm:
        raise InputError(
            f"{path}: holds the weights of {quote(saved)}, not {algorithm}; set agent.algorithm"
        )
    for key, wanted in scaling.items():
        given = arrays.pop(key, np.asarray(wanted))
        alike = given.shape == np.shape(wanted) and given.dtype.kind in "iuf"
        if not (alike and np.allclose(given, wanted, atol=0)):
            raise InputError(
                f"{path}: was trained with the {key} {quote(given.tolist(), 200)}, and this spec "
                f"has {quote(np.asarray(wanted).tolist(), 200)}; {_SAME_SPEC}"
            )
    if set(arrays) != set(config.weights):
        raise InputError(
            f"{path}: has the arrays {quote(sorted(arrays), 300)}, and this design needs "
            f"{', '.join(config.weights)}; {_SAME_SPEC}"
        )
    shapes = {field.name: field.shape for field in config.datapath_fields()}
    return {
        name: _checked(f"{path}: `{name}`", arrays[name], shapes[name], form)
        for name, form in config.weights.items()
    }


def _checked(where: str, values: Array, shape: tuple[int, ...], form: Fixed) -> Array:
    if values.shape != shape:
        raise InputError(
            f"{where} has the shape {values.shape}, and this design needs {shape}; {_SAME_SPEC}"
        )
    if values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise InputError(f"{where} must hold only finite real numbers")
    values = values.astype(float)
    if values.min() < form.lowest or values.max() > -form.lowest:
        raise InputError(
            f"{where} runs from {values.min():.6g} to {values.max():.6g}, outside its format "
            f"({form}); choose a wider one under `hardware`"
        )
    return values
