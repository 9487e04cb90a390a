from rlfabric.ground.figure import Figure, Provenance
from rlfabric.survey.record import Record

RECORD = Record(
    name="maze",
    algorithm="sarsa",
    design_id="0123456789abcdef",
    spec={"env": {"table": "maze.csv"}},
    seed=3,
    lanes=2,
    board="icebreaker",
    device="iCE40UP5K",
    placer_seed=1,
    tools={"yosys": "0.71"},
    figures={
        "lut": Figure(1234, Provenance.POST_ROUTE),
        "clock_mhz": Figure(36.75, Provenance.POST_ROUTE),
        "gap": Figure(0.005, Provenance.SIMULATED),
    },
)
