"""Avro files as JSON Lines, since DuckDB reads Avro only with an extension that it would download."""

import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from martlet.core.errors import InputError
from martlet.core.sources import SourceFile


class _StandIn(SourceFile):
    """Messages name the user's file."""

    def __init__(self, path: Path, original: SourceFile) -> None:
        super().__init__(path, original.found_in)
        self._original = original

    def __str__(self) -> str:
        return str(self._original)


@contextmanager
def as_json_lines(file: SourceFile) -> Iterator[SourceFile]:
    """A temporary file with the same rows."""
    try:
        import fastavro
    except ImportError:
        raise InputError(f'{file}: reading Avro needs `pip install "martlet[avro]"`.') from None
    with tempfile.TemporaryDirectory(prefix="martlet-") as folder:
        path, encoder = Path(folder, "rows.jsonl"), msgspec.json.Encoder()
        with path.open("wb") as lines, file.open() as content:
            try:
                for block in fastavro.block_reader(content):
                    lines.write(encoder.encode_lines(block))
            except (EOFError, IndexError, KeyError, ValueError, zlib.error) as error:
                raise InputError(
                    f"{file}: the Avro data is cut or damaged ({error}). Export it again."
                ) from None
        yield _StandIn(path, file)
