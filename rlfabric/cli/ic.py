"""What `rlfabric build --liberty` prints."""

from rlfabric.cli.options import Result


def summary(result: Result) -> str:
    return (
        "Mapped to {board} (pre-layout): {area_um2:,.0f} µm², {ff:,} FF, and {memory_bits:,} bits "
        "of RAM outside that area.\n  {netlist}".format(**result)
    )
