import pytest

from rlfabric.sim.verilator import VERILATOR


@pytest.fixture
def installed(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "verilator").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "verilator").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    return install


def test_a_new_enough_verilator_of_the_users_is_taken(installed):
    installed('[ "$1" = --version ] && echo "Verilator 5.040 2025-08-30" || echo /its/root')
    own = VERILATOR.users_own()
    assert (own.version, str(own.root)) == ("5.040", "/its/root")


@pytest.mark.parametrize(
    ("script", "reason"), [("echo Verilator 5.006 2023", "older than 5.036"), ("exit 1", "not run")]
)
def test_any_other_is_passed_over_with_a_reason(installed, script, reason):
    installed(script)
    assert reason in VERILATOR.users_own()
