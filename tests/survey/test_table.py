import csv
from dataclasses import replace

import pytest

from rlfabric.ground.figure import Figure, Provenance
from rlfabric.survey.table import render, rows_of
from tests.survey.records import RECORD


def test_repeats_of_a_build_share_a_row_and_keep_what_was_known():
    rebuilt = replace(RECORD, figures={"clock_mhz": RECORD.figures["clock_mhz"]})
    slower = replace(RECORD, figures={"clock_mhz": Figure(20, Provenance.POST_ROUTE)})
    rows = rows_of([RECORD, rebuilt, slower, replace(RECORD, board="other")])
    assert [(row["clock_mhz"], row["gap"]) for row in rows] == [
        (36.75, 0.005),
        (20, None),
        (36.75, 0.005),
    ]


def test_unknown_figures_are_blank_and_known_ones_say_where_they_come_from():
    text = render(rows_of([RECORD]), "md")
    assert "| maze | sarsa | icebreaker | 2 | 3 | 1234 |  |  |  |  | 36.75 |  |  | 0.50 |" in text
    assert "Post-route: LUT, Clock MHz. Simulated: Gap %." in text
    [row] = csv.DictReader(render(rows_of([RECORD]), "csv").splitlines())
    assert (row["gap"], row["gap_provenance"], row["ff"]) == ("0.005", "simulated", "")


@pytest.mark.parametrize(
    ("form", "escaped"),
    [
        ("text", "=a|<b> \\x_1% [2J"),
        ("md", r"=a\|\<b\> \\x\_1% \[2J"),
        ("latex", r"=a\textbar{}\textless{}b\textgreater{} \textbackslash{}x\_1\% {[}2J"),
        ("csv", "\"'=a|<b>\n"),
    ],
)
def test_a_name_stays_text(form, escaped):
    assert escaped in render(rows_of([replace(RECORD, name="=a|<b>\n\\x_1%\x1b[2J")]), form)


def test_an_fmax_that_leaves_cells_out_is_marked():
    timed = replace(RECORD, figures={"fmax_mhz": Figure(41, Provenance.POST_ROUTE)}, untimed=[])
    assert "*" not in render(rows_of([timed]))
    rows = rows_of([timed, replace(timed, board="other", untimed=["dsp"])])
    first, second, legend = render(rows).splitlines()[2:]
    assert (first.split()[-1], second.split()[-1]) == ("41.0", "*41.0")
    assert legend.endswith("does not time: dsp.")
    assert [row["untimed"] for row in csv.DictReader(render(rows, "csv").splitlines())] == [
        "",
        "dsp",
    ]
