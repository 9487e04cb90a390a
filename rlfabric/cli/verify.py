"""`rlfabric verify`."""

from typing import Annotated

from typer import Option

from rlfabric.cli.options import OUT, Json, Out, Result, Set, Spec, deferred, show
from rlfabric.cli.summaries import stand_in


def verify(
    spec: Spec,
    steps: Annotated[str, Option(metavar="N", help="Steps in each of the runs.")] = "3000",
    waveform: Annotated[bool, Option("--waveform", help="Save every signal as VCD.")] = False,
    pairs: Set = None,
    out: Out = OUT,
    as_json: Json = False,
) -> None:
    """Check the gateware against its golden model, with cocotb on Verilator."""
    call = deferred("verify", spec, pairs, steps=steps, waveform=waveform, out=out)
    show(call, summary, as_json)


def summary(result: Result) -> str:
    lines = [f"Verified: {result['transactions']:,} transactions match the model."]
    if result["lattice_edges"]:
        lines.append(f"  {result['lattice_edges']:,} edges of a tile match its timing simulator.")
    waveform = [f"  {result['waveform']}"] if result["waveform"] else []
    return "\n".join([*lines, *stand_in(result), *waveform])
