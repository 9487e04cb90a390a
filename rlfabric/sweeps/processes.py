"""Runs each task in a separate process, so that a crash ends no other task."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Pipe, wait

from rlfabric.sweeps import worker
from rlfabric.sweeps.steps import Outcome, Task
from rlfabric.utils.threads import cores

_STANDARD_ERROR = 2


class Worker:
    """A worker process.

    `multiprocessing` is not used, since its workers run a user's script again and outlive a parent
    that is killed.
    """

    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        path = os.pathsep.join(map(str, sys.path))
        ours = {"RLFABRIC_QUIET": "1", "RLFABRIC_THREADS": "1", "PYTHONPATH": path}
        with theirs:
            self._guard = subprocess.Popen(
                [sys.executable, "-P", "-m", worker.__name__, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=_STANDARD_ERROR,
                pass_fds=[theirs.fileno()],
                env={"OMP_NUM_THREADS": "1", **os.environ, **ours},
                start_new_session=True,
            )

    def is_ready(self) -> bool:
        """Whether an idle worker is still alive. Checking first spares the next task the blame."""
        if not self.connection.closed and self.connection.poll():
            self.close()
        return not self.connection.closed

    def send(self, task: Task) -> None:
        with suppress(ConnectionError):  # `receive` tells of it
            self.connection.send(task)

    def receive(self) -> Outcome:
        try:
            outcome: Outcome = self.connection.recv()
        except (EOFError, OSError):
            self.close()
            status = self._guard.returncode
            names = {128 + each: each.name for each in signal.Signals}
            hint = ", as when memory runs out" if names.get(status) == "SIGKILL" else ""
            return Outcome.mishap(
                f"the worker died ({names.get(status, f'status {status}')}{hint})"
            )
        return outcome

    def close(self) -> None:
        if not self.connection.closed:
            self.connection.close()
            self._guard.communicate()


def ready_worker(idle: Worker | None) -> Worker:
    return idle if idle and idle.is_ready() else Worker()


class Processes:
    """A pool of workers on this machine. Each starts when it is first needed, and is reused."""

    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs or cores()
        self._idle: list[Worker] = []
        self._busy: dict[Worker, Task] = {}

    def room(self) -> int:
        return self._jobs - len(self._busy)

    def start(self, task: Task) -> None:
        process = ready_worker(self._idle.pop() if self._idle else None)
        self._busy[process] = task
        process.send(task)

    def finished(self) -> list[tuple[Task, Outcome]]:
        ready = wait([process.connection for process in self._busy])
        done = [process for process in self._busy if process.connection in ready]
        outcomes = [process.receive() for process in done]
        self._idle += done
        return list(zip(map(self._busy.pop, done), outcomes, strict=True))

    def close(self) -> None:
        for process in (*self._idle, *self._busy):
            process.close()
