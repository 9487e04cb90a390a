"""A timing-driven placer for the ECP5.

nextpnr's placers shorten a design's wires and leave a few paths long, and the worst of them sets
the clock. This one spreads nextpnr's packed netlist over the chip, and then anneals it. Both steps
keep raising the weight of whatever is still slow. See Betz and Rose, "VPR", 1997, for the schedule.
"""
