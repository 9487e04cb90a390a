"""Large lattices on the ULX3S: their clocks, and their statistics with the routed delays."""

import tempfile

import rlfabric
from benchmarks.page import markdown, publish

BOARD = "ulx3s-85f"
CHANNELS = [21_760]


def main() -> None:
    builds, statistics = [], []
    with tempfile.TemporaryDirectory() as folder:
        for channels in CHANNELS:
            design = rlfabric.load({"lattice": {"channels": channels}})
            built = rlfabric.build(design, board=BOARD, out=folder)
            builds.append(
                [
                    *(f"{built[key]:,}" for key in ("channels", "lut", "ff", "bram")),
                    *(f"{built[key]:.5g}" for key in ("fmax_mhz", "clock_mhz")),
                    f"{built['samples_per_second'] / 1e12:.2f}",
                ]
            )
            found = rlfabric.entropy(design, board=BOARD, samples=1024, out=folder)
            statistics.append(
                [
                    f"{channels:,}",
                    *(
                        f"{found[f'max_{key}']:.3f} ({limit:.3f})"
                        for key, limit in found["limits"].items()
                    ),
                    f"{found['min_entropy']:.2f}",
                    f"{found['divergence_ns']} ns",
                    "; ".join(found["flags"]) or "none",
                ]
            )
    header = "Channels", "LUT", "FF", "RAM", "Fmax MHz", "Clock MHz", "TS/s on chip"
    publish("lattice builds", markdown(header, builds))
    header = (
        "Channels",
        "Bias",
        "Autocorrelation",
        "Cross-correlation",
        "Min-entropy",
        "Runs part in",
        "Flags",
    )
    publish("lattice statistics", markdown(header, statistics))


if __name__ == "__main__":
    main()
