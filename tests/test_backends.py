import numpy as np
import pytest

import rlfabric
from rlfabric import Driver, backends
from rlfabric.sim.compiled import CompiledCore
from rlfabric.utils import threads


@pytest.mark.verilator
def test_verilator_carries_a_large_preloaded_table_only_when_it_changes(monkeypatch):
    monkeypatch.setattr(backends, "_REMEMBERED_ENTRIES", 100)
    design = rlfabric.load("frozen-lake")
    link, carried = CompiledCore(design.core()), []
    access = link.access
    link.access = lambda addresses, *rest: carried.extend(addresses) or access(addresses, *rest)
    backend = backends.VerilatorBackend(design, link)
    driver, first = Driver(design, backend), design.config.registers.base("outcomes")
    table = design.config.preloaded()["outcomes"]
    driver.reset()
    driver.read("outcomes")[:] = 0
    assert np.array_equal(driver.read("outcomes"), table)
    assert carried.count(first) == 1

    for changed in (table[::-1], table[0, 0, 0], table):
        driver.write("outcomes", changed)
        held = backends.GatewareBackend.read(backend, "outcomes", 0)
        assert (held == changed).all()
        assert np.array_equal(driver.read("outcomes"), held)


@pytest.mark.xdist_group("FrozenLake-v1")
def test_the_models_lanes_reach_the_same_bits_on_any_number_of_cores(monkeypatch):
    design = rlfabric.load("FrozenLake-v1", settings={"hardware.lanes": 5})
    hashes = []
    for cores in (1, 3):
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        driver = Driver(design, "model")
        driver.run(100_001)
        hashes.append([driver.state_sha256(lane) for lane in range(5)])
    assert hashes[0] == hashes[1] and len(set(hashes[0])) == 5
