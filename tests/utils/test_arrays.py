import io
import zipfile

import numpy as np
import pytest

from rlfabric.utils.arrays import read_arrays, write_arrays
from rlfabric.utils.errors import InputError

ARRAYS = {"a": np.arange(3), "b": np.ones(2), "c": np.array("text")}


@pytest.mark.parametrize("only", [(), ("b",)])
def test_no_changed_bit_hides_or_alters_an_array(tmp_path, only):
    path = write_arrays(tmp_path / "arrays.npz", ARRAYS)
    data, whole = path.read_bytes(), {name: ARRAYS[name] for name in only or ARRAYS}
    directory = data.index(b"PK\x01\x02")
    for place in range(len(data)):
        for bit in range(8) if place >= directory else [place % 8]:
            path.write_bytes(data[:place] + bytes([data[place] ^ 1 << bit]) + data[place + 1 :])
            try:
                read = read_arrays(path, max_bytes=1 << 20, only=only)
            except InputError:
                continue
            np.testing.assert_equal(read, whole)


def test_a_comment_that_swallows_the_rest_of_the_directory_is_refused(tmp_path):
    data = bytearray(write_arrays(path := tmp_path / "arrays.npz", ARRAYS).read_bytes())
    data[data.index(b"PK\x01\x02") + 33] ^= 0x10
    path.write_bytes(data)
    assert zipfile.ZipFile(path).namelist() == ["a.npy"]
    with pytest.raises(InputError, match="cut short"):
        read_arrays(path, max_bytes=1 << 20)


def test_a_file_that_was_written_to_a_pipe_is_read(tmp_path):
    class Pipe(io.BytesIO):
        def seek(self, *arguments):
            raise OSError

    np.savez(pipe := Pipe(), **ARRAYS)
    (path := tmp_path / "arrays.npz").write_bytes(pipe.getvalue())
    np.testing.assert_equal(read_arrays(path, max_bytes=1 << 20), ARRAYS)
