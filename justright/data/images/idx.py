"""Read a zip of IDX files, the format of MNIST."""

import gzip
import math
import struct
from contextlib import suppress
from typing import IO, cast

import numpy as np

from justright.data.archives import DAMAGE, Archive, is_gzip, refusing_damage
from justright.data.images.arrays import collect_arrays
from justright.data.images.collection import ImageCollection
from justright.data.labelled_arrays import Array, Role, join_splits
from justright.data.limits import check_limit
from justright.data.splitting import TRAIN, split_named
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput

# Two zeros, the code for unsigned bytes, and the number of axes.
_KINDS = {b"\0\0\x08\x01": "y", b"\0\0\x08\x03": "x", b"\0\0\x08\x04": "x"}
_MOST_FILES = 32


def idx_files(archive: Archive) -> dict[Role, str]:
    """The bytes tell images from labels, and the name tells train from test."""
    found: dict[Role, str] = {}
    if len(archive.files) > _MOST_FILES:
        return found
    for file in archive.files:
        if kind := _kind(archive, file):
            other = found.setdefault((split_named(_stem(file)) or TRAIN, kind), file)
            # People often leave a file beside its unpacked copy.
            if _stem(other) != _stem(file):
                raise InvalidInput(
                    f"{archive.name} holds {listed([other, file])} for the same split. Keep one "
                    "pair of IDX files with train in their names, and one with t10k or test."
                )
    return found


def read_idx(archive: Archive, files: dict[Role, str]) -> ImageCollection:
    shapes = {}
    for role, file in files.items():
        with _open(archive, file) as stream:
            shapes[role] = _read_shape(stream)
        check_limit(archive.name, "images", shapes[role][0])
    check_limit(archive.name, "unpacked bytes", sum(map(math.prod, shapes.values())))
    arrays = {role: _read_array(archive, file) for role, file in files.items()}
    return collect_arrays(archive.name, join_splits(archive.name, files, arrays), [])


def _kind(archive: Archive, file: str) -> str | None:
    # One damaged file among a few images must not refuse the others.
    with suppress(*DAMAGE), _open(archive, file) as stream:
        return _KINDS.get(stream.read(4))
    return None


def _stem(file: str) -> str:
    return file.rpartition("/")[2].removesuffix(".gz").replace(".", "-")


def _open(archive: Archive, file: str) -> IO[bytes]:
    stream = archive.open(file)
    is_packed = is_gzip(stream.read(2))
    stream.seek(0)
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_packed else stream


def _read_shape(stream: IO[bytes]) -> tuple[int, ...]:
    axes = stream.read(4)[3]
    lengths = stream.read(4 * axes)
    if len(lengths) < 4 * axes:
        raise EOFError
    return struct.unpack(f">{axes}I", lengths)


def _read_array(archive: Archive, file: str) -> Array:
    subject = f"{quoted(file)} in {archive.name}"
    with _open(archive, file) as stream, refusing_damage(subject, ValueError):
        shape = _read_shape(stream)
        # In pieces, so that memory follows what is there and not what the header claims.
        content, size = bytearray(), math.prod(shape)
        while len(content) <= size and (piece := stream.read(2**22)):
            content += piece
        return np.frombuffer(content, dtype=np.uint8).reshape(shape)
