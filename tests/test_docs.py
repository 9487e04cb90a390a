"""The docs' code runs, their links lead somewhere, and they name every key."""

import re
from functools import partial
from pathlib import Path

import pytest

import rlfabric
from rlfabric.designs.q_learning import read_tabular
from rlfabric.designs.registry import LEARNERS
from rlfabric.spec.locate import examples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_python_of(page):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(block, names)
    return names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"(?:\]\(|src=\")([^#)\":]+)[#)\"]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", examples())
def test_every_spec_key_and_register_is_documented(name):
    design, text = rlfabric.load(name), "".join(page.read_text() for page in PAGES)
    keys = [key for section in design.spec.values() for key in section]
    names = [re.sub(r"\d+$", "0", name) for name in design.config.registers.fields]
    assert [key for key in [*keys, *names] if f"`{key}`" not in text] == []


@pytest.mark.verilator
def test_the_readmes_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_python_of("README.md")["result"]["gap"] == 0


def test_the_drivers_example():
    names = run_python_of("docs/commands.md")
    assert names["q"][0].max() == pytest.approx(0.542, abs=0.15)
    assert names["driver"].read("gamma") == round(0.9 * 2**15)


@pytest.mark.verilator
@pytest.mark.xdist_group("link")
def test_a_bitstream_trains_with_no_host():
    names = run_python_of("docs/bench.md")
    model = rlfabric.Driver(names["design"], "model")
    model.run(50_000)
    assert names["learnt"] == model.state_sha256()


def test_the_stream_example_learns_the_way():
    names = run_python_of("docs/tabular.md")
    q = names["design"].value_format.decode(names["driver"].read("q"))
    assert q[0].max() == pytest.approx(0.99**5, abs=0.05)


@pytest.mark.verilator
def test_a_new_rule_needs_one_line(monkeypatch):
    names = run_python_of("docs/adding-an-algorithm.md")
    reader = partial(read_tabular, names["HALFWAY"], names["HalfwayValue"]())
    monkeypatch.setitem(LEARNERS, "halfway", reader)
    result = rlfabric.verify("FrozenLake-v1", steps=500, settings={"agent.algorithm": "halfway"})
    assert result["transactions"] >= 2000


def test_the_external_bandit_example_finds_the_best_arm():
    assert run_python_of("docs/bandits.md")["driver"].read("counts")["plays"][3] > 200


def test_the_observation_stream_example_learns_each_side():
    send = run_python_of("docs/environments.md")["send"]
    for side in (-1, 1):
        assert sum(send([side], learn=False) == (side > 0) for _ in range(20)) >= 18
