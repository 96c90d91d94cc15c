"""Decides which sources stand for a day, whatever the order in which they arrive."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from martlet.core.paths import exists
from martlet.ga4.origins import Origin


@dataclass(frozen=True)
class Part:
    """One source's rows of one day. `sample` has the least event id for each first digit."""

    origin: Origin
    day: date
    modified_at: datetime
    rows: int
    streams: frozenset[str | None]
    sample: frozenset[str]

    @property
    def key(self) -> str:
        return f"{self.day} {self.origin.name}"

    def shares_property(self, other: Part) -> bool:
        """A stream belongs to one property, which tells them apart where paths do not."""
        if self.origin.property_id and other.origin.property_id:
            return self.origin.property_id == other.origin.property_id
        return bool(self.streams & other.streams)

    def has_rows_of(self, other: Part) -> bool:
        return (self.rows, self.sample) == (other.rows, other.sample)

    def beats(self, other: Part) -> bool:
        if not self.shares_property(other):
            return False
        ours, theirs = self.origin, other.origin
        if ours.rank != theirs.rank:
            return ours.rank > theirs.rank
        if (self.modified_at, ours.name) <= (other.modified_at, theirs.name) or ours.table != theirs.table:
            return False
        # A later copy: moved, saved in another format, or exported again.
        if ours.table:
            return ours.shard in ("", theirs.shard) and bool(self.sample & other.sample)
        return ours.shard == theirs.shard and self.has_rows_of(other)


def settle(held: Iterable[Part], fresh: Iterable[Part]) -> tuple[list[Part], list[Part]]:
    """The held parts to delete, and the fresh parts to leave out."""
    days: dict[date, tuple[list[Part], list[Part]]] = defaultdict(lambda: ([], []))
    for side, parts in enumerate((held, fresh)):
        for part in parts:
            days[part.day][side].append(part)
    deleted, refused = [], []
    for old, new in days.values():
        if not new:
            continue
        reread = {part.key: part for part in new}
        changed = [part for part in old if part.key in reread and not part.has_rows_of(reread[part.key])]
        standing = [part for part in old if part.key not in reread and not _is_leftover(part, changed)]
        winners = {part.key for part in unbeaten(standing + new)}
        deleted += [part for part in old if part.key in reread or part.key not in winners]
        refused += [part for part in new if part.key not in winners]
    return deleted, refused


def unbeaten(parts: Sequence[Part]) -> list[Part]:
    """A day may have thousands of shards, so each meets only its copies and one part of each other kind."""
    kinds = {(part.origin.kind, part.origin.property_id, part.streams): part for part in parts}
    copies = defaultdict(list)
    for part in parts:
        copies[part.origin.table, part.origin.shard].append(part)

    def rivals(origin: Origin) -> list[Part]:
        return [*kinds.values(), *copies[origin.table, origin.shard], *copies[origin.table, ""]]

    return [part for part in parts if not any(rival.beats(part) for rival in rivals(part.origin))]


def _is_leftover(part: Part, changed: Iterable[Part]) -> bool:
    """A table that is extracted again may need fewer shards. Without that sign, a gone file's rows stay."""
    ours, path = part.origin, Path(part.origin.name)
    return (
        bool(ours.table and ours.shard.isdigit())
        and any(
            (other.origin.table, Path(other.origin.name).parent) == (ours.table, path.parent)
            and other.origin.shard.isdigit()
            and int(other.origin.shard) < int(ours.shard)
            and other.shares_property(part)
            for other in changed
        )
        and not exists(path)
    )
