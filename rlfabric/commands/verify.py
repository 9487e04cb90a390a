"""`rlfabric verify`."""

import numpy as np

from rlfabric.commands.arguments import Folder, Result, Settings, count, design_of
from rlfabric.designs.design import Design
from rlfabric.ground.errors import CheckError
from rlfabric.ground.files import output_folder
from rlfabric.models.entropy.timing import Delays
from rlfabric.sim.edges import verify_edges
from rlfabric.sim.verify import verify_core
from rlfabric.spec.locate import Spec

DEFAULT_STEPS = 3000
MAX_STEPS = 1_000_000


def verify(
    spec: Spec | Design,
    *,
    steps: int | str = DEFAULT_STEPS,
    waveform: bool = False,
    settings: Settings = None,
    out: Folder = "build",
) -> Result:
    """Check the gateware against its golden model, in several runs of `steps` steps a lane.

    A difference raises `CheckError`, which names the first transition that has one.
    """
    folder, steps = output_folder(out), count("--steps", steps, limit=MAX_STEPS)
    design = design_of(spec, settings)
    trace = folder / design.folder_name / "verify.vcd" if waveform else None
    verdict = verify_core(design.core(), design.model, steps=steps, waveform=trace)
    result = {
        "design_id": design.design_id,
        "lattice_stand_in": design.simulated_entropy,
        "transactions": verdict.transactions,
        "lattice_edges": _lattice_edges(design),
        "mismatches": sum(mismatch.count for mismatch in verdict.mismatches),
        "waveform": str(trace) if trace else None,
    }
    if verdict.mismatches:
        hint = f"the waveform is {trace}" if trace else "add --waveform to see the signals"
        message = f"the gateware differs from its model in {verdict.mismatches[0]}; {hint}"
        raise CheckError(message, result | {"transition": verdict.mismatches[0].transition})
    return result


def _lattice_edges(design: Design) -> int | None:
    """The stand-in leaves the lattice itself unchecked, so one of its equal tiles is timed."""
    if not (lattice := design.config.lattice):
        return None
    rng = np.random.default_rng(design.config.seed)
    return verify_edges(lattice.tile, Delays.assumed(lattice.tile, 1, rng))
