"""Running an outside program. No command ever goes through a shell."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from rlfabric.ground.errors import ToolError

_LINES_QUOTED = 12


def run_tool(
    name: str,
    command: Sequence[str | Path],
    *,
    folder: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run `command` in `folder` and return all that it printed. `name` is for messages."""
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise ToolError(
            f"{name} could not be started ({error.strerror}); `rlfabric doctor` says how to get it"
        ) from None
    if result.returncode:
        lines = result.stdout.splitlines()
        errors = [line for line in lines if "error" in line.lower()]
        quoted = "\n".join(errors[:_LINES_QUOTED] or lines[-_LINES_QUOTED:])
        place = f" in {folder}" if folder else ""
        raise ToolError(f"{name} failed with status {result.returncode}{place}:\n{quoted}")
    return result.stdout
