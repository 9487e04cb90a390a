"""Amaranth components. Each datapath has its twin under the same name in `models`."""

import warnings

from amaranth.hdl import UnusedElaboratable

# A core is also made just to ask for its latency, as the board back end does.
warnings.filterwarnings("ignore", category=UnusedElaboratable, module=r".*rlfabric.(hdl|designs).")
