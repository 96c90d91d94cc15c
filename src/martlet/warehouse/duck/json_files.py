"""Scans JSON files: one object, an array, or JSON Lines."""

import json
from contextlib import suppress
from itertools import chain

from martlet.core.errors import InputError
from martlet.core.sources import SourceFile

# A log entry is 256 KB at most, but DuckDB takes no lower limit than this.
MAX_OBJECT_BYTES = 16 * 2**20
# An API response holds all its rows in one object.
MAX_RESPONSE_BYTES = 256 * 2**20


def compression_of(file: SourceFile) -> str:
    return "gzip" if file.gzipped else "uncompressed"


def json_options(file: SourceFile, most_bytes: int = MAX_OBJECT_BYTES) -> str:
    layout = "array" if file.format == "json_array" else "auto"
    return (
        f"format = '{layout}', compression = '{compression_of(file)}', "
        f"maximum_object_size = {most_bytes}, filename = true, hive_partitioning = false"
    )


def first_object(file: SourceFile) -> dict[str, object]:
    """The file's first row, or nothing if that is no object, is malformed or has more than 1 MiB."""

    def decode(content: bytes) -> dict[str, object]:
        text = content.decode("utf-8-sig", "replace").lstrip("[ \t\r\n")
        with suppress(ValueError, RecursionError):
            value, _ = json.JSONDecoder().raw_decode(text)
            return value if isinstance(value, dict) else {}
        return {}

    if first := decode(file.head):
        return first
    with file.open() as content:
        return decode(content.read(2**20))


def check_array_is_closed(file: SourceFile) -> None:
    """DuckDB takes an array that is cut after a comma for a whole one."""
    with file.open() as content:
        if not file.gzipped:
            content.seek(max(0, file.size_bytes - 2**16))
        last = b""
        while block := content.read(2**22):
            last = block.rstrip()[-1:] or last
        if last != b"]":
            raise InputError(f"{file}: the JSON array is cut at byte {content.tell():,}. Export it again.")


def first_fault(file: SourceFile) -> str | None:
    """The line and column of malformed JSON. DuckDB's own count is one too high and skips blank lines."""
    with file.open() as content:
        lines = enumerate(iter(lambda: content.readline(MAX_RESPONSE_BYTES), b""), 1)
        filled = ((number, line) for number, line in lines if line.strip())
        start, first = next(filled)
        is_lines = file.format == "json" and first.rstrip().endswith(b"}")
        for number, text in (
            chain([(start, first)], filled)
            if is_lines
            else [(start, first + content.read(MAX_RESPONSE_BYTES))]
        ):
            try:
                json.loads(text.rstrip())
            except json.JSONDecodeError as error:
                return (
                    f"not valid JSON at line {number + error.lineno - 1}, column {error.colno}: {error.msg}."
                )
            except UnicodeDecodeError:
                return f"not UTF-8 text, at line {number} or later."
            except RecursionError:
                return None
    return None
