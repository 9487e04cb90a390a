"""From a core to a bitstream: boards, clocks, Yosys, nextpnr and their reports."""
