"""The command line: a thin shell over the calls in `rlfabric.commands`."""

import gc
import io
import json
import signal
import sys
from typing import Any, NoReturn

import typer

from rlfabric.cli.app import make_app
from rlfabric.utils.errors import InputError, RlfabricError

_INTERRUPTED = 130
# Importing and compiling make millions of objects that stay, and Python would search them often.
_OBJECTS_PER_COLLECTION = 50_000


def main() -> NoReturn:
    # Being told to stop ends the tools and tidies up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not be in the terminal's encoding
        sys.stdout.reconfigure(errors="replace")
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.exit(run_command(sys.argv[1:]))


def run_command(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""

    def fail(message: str, status: int, details: dict[str, Any] | None = None) -> int:
        print(f"error: {message}", file=sys.stderr)
        if "--json" in arguments:
            print(json.dumps({"error": message, **(details or {})}))
        return status

    try:
        app = make_app(arguments)
        status = app(arguments or ["--help"], prog_name="rlfabric", standalone_mode=False) or 0
    except RlfabricError as error:
        return fail(str(error), error.exit_status, error.details)
    except typer.TyperException as error:
        return fail(f"{error.format_message()} See `rlfabric --help`.", InputError.exit_status)
    except OSError as error:
        return fail(str(error), RlfabricError.exit_status)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    return fail("interrupted", status) if status == _INTERRUPTED else int(status)
