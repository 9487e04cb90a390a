"""A timing-driven placer for an ECP5 that is full of lanes.

nextpnr's placers shorten the wires of such a design and leave a few paths long, and the worst of
hundreds of lanes sets the clock. This one anneals nextpnr's packed netlist, and keeps raising the
weight of whatever is still slow. See Betz and Rose, "VPR", 1997, for the schedule.
"""
