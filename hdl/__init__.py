"""Amaranth components. Each datapath has its twin under the same name in `models`."""
