"""What the name of a file or table says about its rows."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import PurePath

# The later beats the earlier.
KINDS = ("intraday", "fresh", "daily")
_TABLE = re.compile(r"events[_-](?:(?:intraday|fresh)[_-])?(\d{4})-?(\d\d)-?(\d\d)")
_KIND = re.compile(r"(?<![a-z])intraday(?![a-z])|(?<=events[_-])fresh(?![a-z])")
_KIND_FOLDERS = {"intraday": "intraday", "events_intraday": "intraday", "events_fresh": "fresh"}
_PROPERTY = re.compile(r"analytics_(\d+)")
_USER_TABLE = re.compile(r"(?:^|[/.])(?:pseudonymous_)?users_\d{8}")
_FORMATS = re.compile(r"(\.(gz|json|jsonl|ndjson|parquet|snappy|zstd|avro|csv|tsv))+$")


@dataclass(frozen=True)
class Origin:
    """`table` is the export table that the name stands for, and `shard` what follows it."""

    name: str
    property_id: str | None
    kind: str
    table: str | None
    day: date | None
    shard: str

    @classmethod
    def of(cls, name: str) -> Origin:
        """A file that is named after no table counts as daily.

        >>> origin = Origin.of("/in/analytics_12/events_intraday_20260301-000000000001.json.gz")
        >>> origin.property_id, origin.kind, origin.table, origin.shard
        ('12', 'intraday', 'events_intraday_20260301', '000000000001')
        >>> Origin.of("/in/intraday/events_20260301/000.json").kind
        'intraday'
        """
        path = PurePath(name.lower())
        stem = _FORMATS.sub("", path.name)
        # An extract may put a table's shards into a folder of its name.
        named, folder = stem, path.parent
        if _TABLE.search(folder.name) and not _TABLE.search(stem):
            named, folder = f"{folder.name}/{stem}", folder.parent
        table, kind = _TABLE.search(named), _KIND.search(named)
        day = None
        if table:
            try:
                day = datetime.strptime("".join(table.groups()), "%Y%m%d").date()
            except ValueError:
                table = None
        return cls(
            name,
            next(reversed(_PROPERTY.findall(name.lower())), None),
            kind[0] if kind else _KIND_FOLDERS.get(folder.name, "daily"),
            table[0] if table else None,
            day,
            named[table.end() :].strip("/-_. ") if table else stem,
        )

    @property
    def rank(self) -> int:
        return KINDS.index(self.kind)


def days_named(name: str) -> list[tuple[str, ...]]:
    """The dates of the tables in a path, found in a fraction of `Origin.of`'s time."""
    return _TABLE.findall(name.lower())


def is_user_table(name: str) -> bool:
    """The export's tables of users lie beside those of events."""
    if "users_" not in name.lower():
        return False
    path = PurePath(name.lower())
    return bool(_USER_TABLE.search(f"{path.parent.name}/{path.name}")) and not _TABLE.search(path.name)
