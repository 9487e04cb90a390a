"""A file of sampled bits: one row for each sample, and one column for each channel."""

import re
import zipfile
import zlib
from pathlib import Path

import numpy as np

from rlfabric.ground.errors import InputError, quote
from rlfabric.ground.files import read_text
from rlfabric.models.entropy.config import MAX_CHANNELS
from rlfabric.models.layout import Array

MAX_BITS = 1 << 28
SUFFIXES = ".npy", ".npz", ".txt", ".csv", ".tsv", ".bits"
_SEPARATORS = re.compile(r"[\s,;|\"']+")
_FLOAT_ENDING = re.compile(r"(?<=\d)(\.0+(e[+-]?0+)?|e[+-]?0+)\b")
_WORDS = {"true": "1", "false": "0"}


def read_samples(path: Path) -> Array:
    """Zeros and ones by sample and channel, from NumPy's formats or from text."""
    bits = _from_numpy(path) if path.suffix.lower() in (".npy", ".npz") else _from_text(path)
    if not bits.size:
        raise InputError(f"{path}: has no samples; write one row of 0s and 1s for each")
    if bits.shape[1] > MAX_CHANNELS:
        raise InputError(
            f"{path}: {bits.shape[1]:,} channels is past the limit of {MAX_CHANNELS:,}; "
            "rows are samples and columns are channels"
        )
    return bits


def _from_numpy(path: Path) -> Array:
    too_large = InputError(f"{path}: holds more than the limit of {MAX_BITS:,} bits; cut it down")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive, np.load(path) as arrays:
                if sum(member.file_size for member in archive.infolist()) > 8 * MAX_BITS:
                    raise too_large
                if "bits" not in arrays and len(arrays) != 1:
                    raise InputError(f"{path}: has no array named `bits`; save the samples as that")
                array = arrays["bits" if "bits" in arrays else arrays.files[0]]
        else:
            array = np.load(path, mmap_mode="r")
    except InputError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, MemoryError):
        raise InputError(
            f"{path}: is missing, cut short or not a NumPy array; save it again"
        ) from None
    if array.size > MAX_BITS:
        raise too_large
    if (
        array.ndim not in (1, 2)
        or array.dtype.kind not in "biuf"
        or not ((array == 0) | (array == 1)).all()
    ):
        raise InputError(
            f"{path}: must hold only 0s and 1s, by sample and channel; unpack any words"
        )
    return np.asarray(array[:, None] if array.ndim == 1 else array, np.uint8)


def _from_text(path: Path) -> Array:
    rows: list[str] = []
    for number, line in enumerate(read_text(path, max_bytes=MAX_BITS).split("\n"), start=1):
        text = line.partition("#")[0].lower()
        text = re.sub("true|false", lambda word: _WORDS[word[0]], text)
        cells = _SEPARATORS.sub(" ", _FLOAT_ENDING.sub("", text)).split()
        row = "".join(cells)
        if not row or (not rows and _is_heading(cells)):
            continue
        if row.strip("01"):
            raise InputError(
                f"{path}, line {number}: {quote(line)} is not all 0s and 1s; correct it"
            )
        if rows and len(row) != len(rows[0]):
            raise InputError(
                f"{path}, line {number}: has {len(row)} bits and the first row has {len(rows[0])}; "
                "give every channel in every row"
            )
        rows.append(row)
    digits = np.frombuffer("".join(rows).encode(), np.uint8)
    return np.asarray(digits.reshape(len(rows), -1) - ord("0") if rows else np.zeros((0, 0)))


def _is_heading(cells: list[str]) -> bool:
    """A title, names, or a data frame's default header. A row with one bad cell is not."""
    counts_up = len(cells) > 2 and cells == [str(number) for number in range(len(cells))]
    bits = sum(not cell.strip("01") for cell in cells)
    return counts_up or (2 * bits <= len(cells) and any(cell.islower() for cell in cells))
