import os
import threading

import pytest

from rlfabric import InputError
from rlfabric.utils import threads
from rlfabric.utils.threads import map_in_threads, most_threads, side_by_side


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="the system has no affinity")
def test_the_affinity_limits_the_threads(monkeypatch):
    monkeypatch.setenv("RLFABRIC_THREADS", "64")
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert most_threads() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_the_variable_limits_the_threads(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 8)
    monkeypatch.setenv("RLFABRIC_THREADS", "3")
    assert most_threads() == 3
    for bad in ("0", "all"):
        monkeypatch.setenv("RLFABRIC_THREADS", bad)
        with pytest.raises(InputError, match="RLFABRIC_THREADS must be a whole number"):
            most_threads()


def test_calls_run_at_once_and_keep_their_order():
    both = threading.Barrier(2, timeout=10)
    assert map_in_threads(lambda item: (both.wait(), -item)[1], range(4), 2) == [0, -1, -2, -3]


def test_jobs_stay_on_this_thread_and_give_their_results_in_order():
    last_ended, seen = threading.Event(), set()

    def job(name, call):
        yield call
        seen.add(threading.current_thread())
        if name == "last":
            last_ended.set()
        return name, last_ended.is_set()

    jobs = [job("first", lambda: last_ended.wait(10)), job("last", lambda: None)]
    assert list(side_by_side(jobs, 2)) == [("first", True), ("last", True)]
    assert seen == {threading.current_thread()}


def test_an_error_in_a_call_ends_the_jobs():
    def job():
        yield lambda: 1 / 0
        raise AssertionError("the job went on")

    with pytest.raises(ZeroDivisionError):
        list(side_by_side([job()], 2))
