"""Joins many small JSON files into one. DuckDB spends milliseconds setting up each file of a wide schema."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec

from martlet.core.errors import InputError
from martlet.core.sources import SourceFile
from martlet.warehouse.duck.engine import DuckDB

# The column that holds the path of a row's own file.
ORIGIN = "martlet_file"
_FEWEST_FILES = 100
_SMALL_BYTES = 2**18
_MOST_BYTES = 2**24
_STREAM, _ARRAY = msgspec.json.Decoder(msgspec.Raw), msgspec.json.Decoder(list[msgspec.Raw])


def is_worth_packing(files: Sequence[SourceFile]) -> bool:
    small = sum(file.size_bytes for file in files) <= len(files) * _SMALL_BYTES // (
        8 if files[0].gzipped else 1
    )
    return len(files) >= _FEWEST_FILES and small and files[0].format in ("json", "json_array")


@contextmanager
def packed(duck: DuckDB, files: Sequence[SourceFile]) -> Iterator[SourceFile | None]:
    """The files' objects as JSON Lines. None if one is large, or is not strict JSON: DuckDB is to judge."""
    pack = None
    with duck.scratch_file(".json") as path, suppress(ValueError, RecursionError), path.open("wb") as out:
        for file in files:
            out.writelines(_lines(file))
        pack = SourceFile(path)
    yield pack
    path.unlink()


def _lines(file: SourceFile) -> Iterator[bytes]:
    with file.open() as content:
        text = content.read(_MOST_BYTES).removeprefix(b"\xef\xbb\xbf")
        if content.read(1):
            raise ValueError
    opening = msgspec.json.encode({ORIGIN: file.key})[:-1] + b","
    values = _ARRAY.decode(text) if file.format == "json_array" else _STREAM.decode_lines(text)
    for value in map(bytes, values):
        if not value.startswith(b"{"):
            raise ValueError
        yield opening + value[1:].replace(b"\n", b" ") + b"\n"


@contextmanager
def singling_out(files: list[SourceFile], read: Callable[[list[SourceFile]], object]) -> Iterator[None]:
    """DuckDB names the pack in its errors, so `read` is tried on the files until one fails alone."""
    try:
        yield
    except InputError:
        if is_worth_packing(files):
            blame(files, read)
        raise


def blame(files: list[SourceFile], read: Callable[[list[SourceFile]], object]) -> None:
    """Halve files that failed together until one is left, and raise its own error."""
    while len(files) > 1:
        first, files = files[: len(files) // 2], files[len(files) // 2 :]
        try:
            read(first)
        except InputError:
            files = first
    read(files)
