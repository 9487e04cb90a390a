import json

from rlfabric.survey.columns import COLUMNS
from rlfabric.survey.reading.files import read_entries
from rlfabric.survey.shipped import LITERATURE, literature, reference


def test_every_key_of_the_literature_is_read():
    assert read_entries(LITERATURE).unknown == {}


def test_every_study_is_classified_and_every_figure_has_a_source():
    assert len({entry.labels["cite_key"] for entry in literature()}) >= 52
    for entry in literature():
        assert {"family", "abstraction", "source"} <= entry.labels.keys() <= COLUMNS.keys()
        for figure in entry.figures.values():
            is_derived = "over updates_per_second" in figure.source
            assert figure.provenance == ("estimated" if is_derived else "published")
            assert entry.labels["source"] in figure.source


def test_a_point_keeps_what_it_rests_on():
    best, large, quoted = (e.row() for e in literature() if e.labels["cite_key"] == "spano2019")
    assert (best["updates_per_second"], best["dynamic_power_mw"]) == (222e6, 37)
    assert (large["power_mw"], large["dynamic_power_mw"], large["lut6"]) == (611, None, None)
    assert "abstract, https://doaj.org" in best["sources"]["updates_per_second"]
    assert "third party, github:ce-uos" in quoted["sources"]["clock_mhz"]


def test_our_reference_builds_are_classified_and_name_no_machines_path():
    assert len(reference()) >= 20
    for entry in reference():
        assert {"family", "design_id"} <= entry.labels.keys()
        assert entry.figures.keys() <= COLUMNS.keys()
        assert '"/' not in json.dumps(entry.build)
