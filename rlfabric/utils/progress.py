"""Progress and notices, on standard error. `RLFABRIC_QUIET=1` silences them."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PLAIN_INTERVAL_S = 10
_MOST_NOTICES = 4
_HELD: ContextVar[list[str] | None] = ContextVar("held notices", default=None)


def notify(message: str) -> None:
    """Tell the user something that is not a result."""
    if (held := _HELD.get()) is not None:
        held.append(message)
    elif not os.environ.get("RLFABRIC_QUIET"):
        print(message, file=sys.stderr, flush=True)


@contextmanager
def few_notices() -> Iterator[None]:
    """Give the first few of a block's notices at its end, and only count the rest."""
    token = _HELD.set(held := list[str]())
    try:
        yield
    finally:
        _HELD.reset(token)
        for message in held[:_MOST_NOTICES]:
            notify(message)
        if rest := len(held[_MOST_NOTICES:]):
            notify(f"... and {rest:,} more")


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show that a long step is under way. Yields a function that takes the amount done so far."""
    live = sys.stderr.isatty() and not os.environ.get("RLFABRIC_QUIET")
    with (_live_task if live else _plain_task)(description, total) as report:
        yield report


@contextmanager
def _plain_task(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    notify(f"{description} ...")
    last_shown = time.monotonic()

    def report(done: int) -> None:
        nonlocal last_shown
        if total and time.monotonic() - last_shown > _PLAIN_INTERVAL_S:
            notify(f"  {done / total:.0%}")
            last_shown = time.monotonic()

    yield report


@contextmanager
def _live_task(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich import progress
    from rich.console import Console

    columns = [
        progress.SpinnerColumn(finished_text="✓"),
        progress.TextColumn("{task.description}", markup=False),
        *([progress.BarColumn(), progress.TaskProgressColumn()] if total else []),
        progress.TimeElapsedColumn(),
    ]
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        row = bar.add_task(description, total=total)
        yield lambda done: bar.update(row, completed=done)
        bar.update(row, total=1, completed=1)
