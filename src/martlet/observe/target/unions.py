"""Many selects in few statements. A statement that fails is halved, until only the bad select is lost."""

import os
from collections.abc import Callable, Iterator, Sequence

from martlet.observe.target.connection import Answer, Select

# For `dbt show`: an argument may have 128 KiB on Linux, and a whole command 32 KiB on Windows.
_MOST_BYTES = 24_000 if os.name == "nt" else 100_000


def read_in_unions(selects: Sequence[Select], ask: Callable[[str], Answer]) -> list[Answer]:
    answers: dict[int, Answer] = {}
    for batch in _batches(selects):
        answers |= _read_together(batch, ask)
    return [answers[number] for number in range(len(selects))]


def _read_together(batch: dict[int, Select], ask: Callable[[str], Answer]) -> dict[int, Answer]:
    numbers = list(batch)
    if len(batch) == 1:
        return {numbers[0]: ask(batch[numbers[0]].sql)}
    width = max(select.width for select in batch.values())
    answer = ask("\nUNION ALL\n".join(_member(n, select, width) for n, select in batch.items()))
    if answer.error:
        halves = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
        found = [_read_together({n: batch[n] for n in half}, ask) for half in halves]
        return found[0] | found[1]
    return {n: Answer([row[1 : 1 + batch[n].width] for row in answer.rows if row[0] == n]) for n in batch}


def _batches(selects: Sequence[Select]) -> Iterator[dict[int, Select]]:
    groups: dict[object, dict[int, Select]] = {}
    for number, select in enumerate(selects):
        groups.setdefault(select.filler or select.width or select, {})[number] = select
    for group in groups.values():
        width = max(select.width for select in group.values())
        batch: dict[int, Select] = {}
        size = 0
        for number, select in group.items():
            more = len(_member(number, select, width).encode())
            if batch and (size + more > _MOST_BYTES or not width):
                yield batch
                batch, size = {}, 0
            batch[number], size = select, size + more
        yield batch


def _member(number: int, select: Select, width: int) -> str:
    columns = (f"c{n}" if n < select.width else f"{select.filler} AS c{n}" for n in range(width))
    return f"SELECT {number} AS n, {', '.join(columns)} FROM ({select.sql}) s{number}"
