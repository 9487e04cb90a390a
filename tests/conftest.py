import gc
import os

import pytest
from hypothesis import settings

os.environ["RLFABRIC_QUIET"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RLFABRIC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def bench_env(pytestconfig):
    """Lets a simulator import the benches in this folder."""
    return {"PYTHONPATH": str(pytestconfig.rootpath)}


@pytest.fixture(autouse=True)
def _collect_again():
    """The command line exempts all that exists from garbage collection, as it ends soon after."""
    yield
    gc.unfreeze()
