"""The plots and the web page."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import rlfabric
from rlfabric.survey.pareto import front
from rlfabric.survey.plots import family_map, throughput_plot
from tests.survey.records import HOSTILE, imported

ROWS = [
    {"name": "small", "family": "deep", "lut4": 100, "updates_per_second": "1M"},
    {"name": "beaten", "family": "deep", "lut4": 500, "updates_per_second": "2M"},
    {"name": "fast", "family": "deep", "lut4": 300, "updates_per_second": "9M"},
    {"name": "other", "family": "bandit", "lut6": 50, "updates_per_second": "20M"},
    {"name": "words", "family": "other", "design_id": "a", "lut4": 1, "updates_per_second": "1G"},
    {"name": "infers", "family": "deep", "lut4": 10, "inferences_per_second": "1G"},
    {"name": f"{HOSTILE}<img src=x>$^$", "family": "bandit", "updates_per_second": "3M"},
]
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture
def rows(tmp_path):
    return imported(tmp_path, yaml.safe_dump([r | {"platform": "FPGA"} for r in ROWS]), "r.yaml")


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_the_front_is_every_point_that_none_dominates(points):
    best = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)}
    assert [points[index] for index in front(points)] == sorted(best)


def test_unlike_figures_share_no_axis_and_no_front(rows):
    lut4, lut6, unstated = throughput_plot(rows, "area", "updates_per_second").axes
    assert lut4.get_xlabel() == "4-input LUTs\n(reported)"
    assert lut4.collections[0].get_offsets().tolist() == [[100, 1e6], [500, 2e6], [300, 9e6]]
    assert lut4.lines[0].get_xydata().tolist()[:-1] == [[100, 1e6], [300, 9e6]]
    assert lut6.collections[0].get_offsets().tolist() == [[50, 20e6]]
    assert unstated.collections[0].get_offsets().tolist() == [[0, 3e6]]


def test_the_map_counts_a_design_once(rows):
    assert [text.get_text() for text in family_map(rows + rows).axes[0].texts] == ["+4", "+2", "+1"]


@pytest.mark.slow
def test_every_plot_is_written(tmp_path, rows):
    files = rlfabric.survey_plot(format="pdf,svg", out=tmp_path)["files"]
    assert len(files) == 8
    assert Path(files["power_pdf"]).read_bytes().startswith(b"%PDF")
    with pytest.raises(rlfabric.InputError, match="nothing to draw"):
        rlfabric.survey_plot(where="year<1950", out=tmp_path)


def test_the_page_needs_nothing_else_and_holds_no_users_markup(tmp_path, rows):
    page = Path(rlfabric.survey_site(out=tmp_path)["site"]).read_text("utf-8")
    assert re.findall(r"<(?:script|link|img)\b[^>]*(?:src|href)", page) == []
    assert page.count("</script>") == 2


@pytest.mark.slow
@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_the_page_filters_sorts_and_plots_in_a_browser(tmp_path, rows):
    page = Path(rlfabric.survey_site(out=tmp_path)["site"])
    address = f"{page.as_uri()}#origin=imported&has=updates_per_second&sort=-lut4&x=lut4"
    options = "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"
    command = BROWSER, *options, f"--user-data-dir={tmp_path / 'profile'}", address
    shown = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    *names, hostile = re.findall(r"<td><button>(.*?)</button>", shown)
    assert names == ["beaten", "fast", "small", "words", "other"]
    assert "&lt;img src=x&gt;" in hostile and "<img" not in shown
    assert shown.count('<circle class="point"') == 3
