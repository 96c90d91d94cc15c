"""Learns what one dry run per field and partition would say, with fewer of them.

A field of fixed width takes between nothing and its width in each row. So when one precise dry run of many
fields and partitions lands on either bound, it has settled them all. Guesses only choose what to try.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isqrt
from typing import TYPE_CHECKING, Literal, NamedTuple

from martlet.sizes.layout import Field

if TYPE_CHECKING:
    from martlet.warehouse.bigquery.catalog import Partition

Fill = Literal["empty", "full", "mixed"]
# A field's path and a partition's id.
Cell = tuple[str, str | None]
# Keeps a query's text well under BigQuery's megabyte.
_MOST_PER_PROBE = 1000
_FEW = 4
_USUAL_WIDTH = 16


class Reading(NamedTuple):
    """Bytes that a query reads, those of the partition column included."""

    read_bytes: int | None
    accuracy: str


@dataclass(frozen=True)
class Probe:
    """One dry run. If it is the `last` and settles nothing, its cells are measured one by one."""

    fields: Sequence[Field]
    partitions: Sequence[Partition]
    last: bool = False

    @property
    def size(self) -> int:
        return len(self.fields) * len(self.partitions)

    def singles(self) -> list[Probe]:
        return [Probe([field], [partition]) for partition in self.partitions for field in self.fields]

    def narrower(self, odd_values: int) -> list[Probe]:
        """What to ask next, when about `odd_values` kept this one off the nearer bound."""
        if self.last or self.size <= _FEW:
            return self.singles()
        if self.fields[1:] and self.partitions[1:]:
            return [Probe([field], self.partitions) for field in self.fields]
        step = isqrt(self.size - 1) + 1
        if self.partitions[1:] and (odd_values + 1) * step >= self.size:
            return self.singles()
        return [Probe(f, p, True) for f in _cut(self.fields, step) for p in _cut(self.partitions, step)]


def _cut[T](items: Sequence[T], step: int) -> Iterator[Sequence[T]]:
    return (items[start : start + step] for start in range(0, len(items), step))


def is_regular(partition: Partition) -> bool:
    """Whether its row count is known, and a filter is sure to read it and no other."""
    return partition.rows is not None and not str(partition.id).startswith("__")


class Prober:
    """`measured` has the cells that had a dry run of their own, `inferred` those that shared one."""

    def __init__(
        self,
        key: Field | None,
        ask: Callable[[Sequence[Probe]], Iterator[Reading]],
        measured: dict[Cell, Reading],
        advance: Callable[[int], None],
    ) -> None:
        self._key, self._ask, self._advance = key, ask, advance
        self.measured = measured
        self.inferred: dict[Cell, Reading] = {}

    def bounds(self, fields: Sequence[Field], partitions: Sequence[Partition]) -> tuple[int, int | None]:
        rows = sum(partition.rows or 0 for partition in partitions)
        widths = [field.width for field in fields if field is not self._key]
        least = rows * (self._key.width or 0) if self._key else 0
        return least, None if None in widths else least + rows * sum(filter(None, widths))

    def fill(self, probe: Probe, reading: Reading) -> Fill:
        least, most = self.bounds(probe.fields, probe.partitions)
        if reading.accuracy != "PRECISE" or reading.read_bytes not in (least, most):
            return "mixed"
        return "full" if reading.read_bytes == most else "empty"

    def measure_each(self, fields: Sequence[Field], partitions: Sequence[Partition]) -> None:
        self._run(self._singles(fields, partitions))

    def settle(
        self, fields: Sequence[Field], partitions: Sequence[Partition], guesses: Mapping[str, Fill]
    ) -> None:
        """Give every cell a reading. `guesses` says how fields were filled in other partitions."""
        for partition in partitions:
            if partition.rows == 0:
                self._infer(Probe(self._open(fields, partition), [partition]), "empty")
        regular = [p for p in partitions if is_regular(p) and self._open(fields, p)]
        sure = [field for field in fields if field.width and (field.required or field is self._key)]
        guesses = {**{field.path: "full" for field in sure}, **guesses}
        unguessed = [field for field in fields if field.path not in guesses]
        if regular and (variable := [field for field in unguessed if not field.width]):
            # These can only be found empty, and one partition has to be measured anyway to suggest that.
            pilot = max(regular, key=lambda partition: partition.rows or 0)
            self.measure_each(variable, [pilot])
            for field in variable:
                guesses[field.path] = self.fill(Probe([field], [pilot]), self.measured[field.path, pilot.id])
        together = [
            [field for field in fields if guesses.get(field.path) == fill] for fill in ("full", "empty")
        ]
        probes = []
        for alike in (*together, *([field] for field in unguessed if field.width)):
            groups: dict[tuple[Field, ...], list[Partition]] = {}
            for partition in regular:
                groups.setdefault(tuple(self._open(alike, partition)), []).append(partition)
            for wanted, group in groups.items():
                probes += [
                    Probe(f, p) for f in _cut(wanted, _MOST_PER_PROBE) for p in _cut(group, _MOST_PER_PROBE)
                ]
        self._run(probes)
        self.measure_each(fields, partitions)

    def _open(self, fields: Sequence[Field], partition: Partition) -> list[Field]:
        cells = ((field, (field.path, partition.id)) for field in fields)
        return [field for field, cell in cells if cell not in self.measured and cell not in self.inferred]

    def _singles(self, fields: Sequence[Field], partitions: Sequence[Partition]) -> list[Probe]:
        return [one for p in partitions for one in Probe(self._open(fields, p), [p]).singles()]

    def _infer(self, probe: Probe, fill: Fill) -> None:
        for one in probe.singles():
            least, most = self.bounds(one.fields, one.partitions)
            cell = one.fields[0].path, one.partitions[0].id
            self.inferred[cell] = Reading(most if fill == "full" else least, "PRECISE")
        self._advance(probe.size)

    def _run(self, probes: list[Probe]) -> None:
        while probes:
            asked, probes = probes, []
            for probe, reading in zip(asked, self._ask(asked), strict=True):
                if probe.size == 1:
                    self.measured[probe.fields[0].path, probe.partitions[0].id] = reading
                    self._advance(1)
                elif (fill := self.fill(probe, reading)) != "mixed":
                    self._infer(probe, fill)
                elif reading.accuracy == "PRECISE":
                    bounds = [b for b in self.bounds(probe.fields, probe.partitions) if b is not None]
                    gap = min(abs(bound - (reading.read_bytes or 0)) for bound in bounds)
                    probes += probe.narrower(gap // (probe.fields[0].width or _USUAL_WIDTH))
                else:
                    probes += probe.singles()
