"""Reading text as people save it, and writing files whole or not at all."""

import csv
import io
import os
import re
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from rlfabric.utils.errors import InputError, quote

_LONGEST_NAME = 255
_FORMULA = re.compile(r"(?![+-][\d.]+$)\s*[=+@-]")
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"


def read_bytes(path: Path, *, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes >> 20} MiB")
    return data


def read_text(path: Path, *, max_bytes: int) -> str:
    """Read a file in UTF-8, -16, -32 or Windows-1252, and turn every line ending into LF."""
    import chardet

    data = read_bytes(path, max_bytes=max_bytes)
    encoding = chardet.detect(data, max_bytes=max_bytes, include_encodings=_ENCODINGS)["encoding"]
    with suppress(UnicodeError):
        if encoding and "\0" not in (text := data.decode(encoding)):
            return re.sub(r"\r+\n?", "\n", text)
    raise InputError(f"{path}: is not a text file; save it as UTF-8 text, or a sheet as .xlsx")


def write_atomically(path: Path, content: bytes | str) -> Path:
    """Replace `path` in one step, so that no reader, Ctrl-C or power cut leaves half of it."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None
    return path


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write rows as CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in (header, *rows)
    )
    return text.getvalue()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    return write_atomically(path, csv_text(header, rows))


def user_path(path: str | Path) -> Path:
    """Return the absolute path of a file that a user names."""
    if "\0" in str(path):
        raise InputError(f"{quote(str(path))} is not the name of a file or a folder")
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (pathlib raises for ~nobody)


def output_folder(path: str | Path) -> Path:
    """Check that a folder can be written, and return its absolute path. It is not made yet."""
    folder = user_path(path).resolve()
    existing = next(parent for parent in (folder, *folder.parents) if os.path.lexists(parent))
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"{existing}: is not a folder that can be written; choose another --out")
    if max(len(os.fsencode(part)) for part in folder.parts) > _LONGEST_NAME:
        raise InputError(f"{folder}: has a name that is too long; choose another --out")
    return folder


def output_file(path: str | Path) -> Path:
    """Check before a long run that a file can be written, and return its absolute path."""
    if (file := user_path(path)).is_dir():
        raise InputError(f"{file}: is a folder; name a file")
    return output_folder(file.parent) / file.name


def one_line(text: str) -> str:
    """Replace control characters with spaces, since a terminal would obey them."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def slug(name: str) -> str:
    """Reduce a user's name to characters that are safe in one component of a path."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", name)[:48].strip("-") or "design"


def shortened(label: str, length: int) -> str:
    """Cut the middle out of a label that is longer than `length`."""
    half = length // 2
    return label if len(label) <= length else f"{label[:half]}…{label[-half:]}"
