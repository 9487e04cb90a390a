"""`rlfabric build` and `rlfabric program`."""

from typing import Annotated

from typer import Argument, Option

from rlfabric.cli.options import OUT, Board, Clock, Json, Out, Result, Set, Spec, deferred, show

Baud = Annotated[str | None, Option(metavar="RATE", help="Instead of the highest that works.")]


def build(
    spec: Spec,
    board: Board = "icebreaker",
    clock: Clock = None,
    baud: Baud = None,
    pairs: Set = None,
    out: Out = OUT,
    as_json: Json = False,
) -> None:
    """Build a bitstream and add its record to the database."""
    call = deferred("build", spec, pairs, board=board, clock_mhz=clock, baud=baud, out=out)
    show(call, summary, as_json)


def program(
    spec: Annotated[str, Argument(help="A spec, or a bitstream (.bin, .bit or .fs).")],
    board: Annotated[
        str | None, Option(metavar="NAME", help="By default the bitstream's, or else icebreaker.")
    ] = None,
    clock: Clock = None,
    baud: Baud = None,
    flash: Annotated[
        bool, Option("--flash", help="Overwrite the board's flash. iCE40 boards always do.")
    ] = False,
    pairs: Set = None,
    out: Out = OUT,
    as_json: Json = False,
) -> None:
    """Load a bitstream onto a board, building it first if given a spec."""
    target = {"board": board, "clock_mhz": clock, "baud": baud}
    show(deferred("program", spec, pairs, flash=flash, out=out, **target), _loaded, as_json)


def _loaded(result: Result) -> str:
    where = "flash, where it stays" if result["flash"] else "RAM, where it lasts until power-off"
    baud = f" It answers at {result['baud']} baud." if result["baud"] else ""
    return "{loader} wrote {bitstream}\n  to {board}'s {0}.{1}".format(where, baud, **result)


def summary(result: Result) -> str:
    spram = f", {result['spram']} SPRAM" if result.get("spram") else ""
    lines = [
        "Built for {board} (post-route): {clock_mhz:g} MHz with Fmax {fmax_mhz:.1f} MHz, "
        "{lut} LUT, {ff} FF, {bram} RAM{0}, {dsp} DSP, {baud} baud.".format(spram, **result),
        f"  {result['bitstream']}",
    ]
    if result["untimed"]:
        lines.append(f"  nextpnr does not wholly time its {' and '.join(result['untimed'])} cells.")
    if result["channels"]:
        lines.append(
            f"  {result['channels']:,} lattice channels, {result['samples_per_second'] / 1e9:,.1f} "
            "GS/s on chip. They draw real current: watch the board's supply and temperature."
        )
    return "\n".join(lines)
