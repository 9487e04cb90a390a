"""Runs gateware: cocotb benches and compiled Verilator."""
