"""What exported cores take in a Xilinx 7-series part."""

import tempfile

import rlfabric
from benchmarks.page import markdown, publish

SPECS = "FrozenLake8x8-v1", "Taxi-v4", "bandit", "cartpole-a2c"
HEADINGS = {"lut6": "LUT6", "ff": "FF", "bram": "RAM (18 Kbit)", "dsp": "DSP"}


def main() -> None:
    rows, tools = [], {}
    with tempfile.TemporaryDirectory() as folder:
        for spec in SPECS:
            result = rlfabric.export(spec, synthesise=True, out=folder)
            rows.append([spec, *(f"{result[key]:,}" for key in HEADINGS)])
            tools |= result["tools"]
    versions = ", ".join(f"{tool} {version}" for tool, version in sorted(tools.items()))
    table = markdown(["Design", *HEADINGS.values()], rows)
    publish("export", f"{table}\n\nPost-synthesis. Tools: {versions}.")


if __name__ == "__main__":
    main()
