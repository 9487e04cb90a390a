"""Named arrays in an `.npz`. Nothing is pickled, so reading a file runs no code."""

import io
import struct
import zipfile
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from rlfabric.utils.errors import InputError
from rlfabric.utils.files import write_atomically

# What NumPy and zipfile raise for a damaged file.
DAMAGE = (
    *(ValueError, EOFError, SyntaxError, TokenError, MemoryError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error),
)
_HEADER = struct.Struct("<26xHH")  # before a member: the lengths of its name and its extra field
_MOST_DESCRIPTOR = 24  # bytes that may follow a member. Less than any header


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> Path:
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return write_atomically(path, content.getvalue())


def read_arrays(
    path: Path, *, max_bytes: int, only: Collection[str] = ()
) -> dict[str, NDArray[Any]]:
    """Read all the arrays, or `only` some of them."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            _check_directory(file, archive)
            if sum(member.file_size for member in archive.infolist()) <= max_bytes:
                # Read to its end, a member is checked against its checksum.
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        io.BytesIO(archive.read(name))
                    )
                    for name in archive.namelist()
                    if not only or name.removesuffix(".npy") in only
                }
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"{path}: cannot be read ({reason}); check the path") from None
    except DAMAGE:
        raise InputError(
            f"{path}: is cut short, or is not an .npz of plain arrays; save it again"
        ) from None
    raise InputError(f"{path}: unpacks to more than the limit of {max_bytes >> 20} MiB")


def _check_directory(file: BinaryIO, archive: zipfile.ZipFile) -> None:
    """Refuse a directory that does not list every member once, by its own name.

    It has no checksum, and one wrong length in it hides all the members after that one.
    """
    end = 0
    for member in sorted(archive.infolist(), key=lambda member: member.header_offset):
        _check_gap(end, member.header_offset)
        archive.open(member).close()  # this compares its name with that in its own header
        file.seek(member.header_offset)
        lengths = _HEADER.unpack(file.read(_HEADER.size))
        end = file.tell() + sum(lengths) + member.compress_size
    _check_gap(end, archive.start_dir)


def _check_gap(end: int, start: int) -> None:
    if not 0 <= start - end <= _MOST_DESCRIPTOR:
        raise zipfile.BadZipFile
