"""`rlfabric build`."""

from rlfabric.cli.options import OUT, Board, Clock, Json, Out, Result, Set, Spec, deferred, show


def build(
    spec: Spec,
    board: Board = "icebreaker",
    clock: Clock = None,
    pairs: Set = None,
    out: Out = OUT,
    as_json: Json = False,
) -> None:
    """Build a bitstream and add its record to the database."""
    show(deferred("build", spec, pairs, board=board, clock_mhz=clock, out=out), summary, as_json)


def summary(result: Result) -> str:
    spram = f", {result['spram']} SPRAM" if result.get("spram") else ""
    lines = [
        "Built for {board} (post-route): {clock_mhz:g} MHz with Fmax {fmax_mhz:.1f} MHz, "
        "{lut} LUT, {ff} FF, {bram} RAM{0}, {dsp} DSP.".format(spram, **result),
        f"  {result['bitstream']}",
    ]
    if result["channels"]:
        lines.append(
            f"  {result['channels']:,} lattice channels, {result['samples_per_second'] / 1e9:,.1f} "
            "GS/s on chip. They draw real current: watch the board's supply and temperature."
        )
    return "\n".join(lines)
