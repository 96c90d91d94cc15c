"""The result of a query."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]


@dataclass(frozen=True)
class Rows(Sequence[Row]):
    """A sequence of dictionaries that knows its columns even when it is empty.

    >>> rows = Rows(("day", "usd"), [(1, 2.5), (2, 4.0)])
    >>> rows[1], rows.column("usd")
    ({'day': 2, 'usd': 4.0}, [2.5, 4.0])
    """

    columns: tuple[str, ...]
    tuples: list[tuple[Any, ...]]

    @classmethod
    def of(cls, columns: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> Rows:
        """From dictionaries; a missing key is NULL."""
        names = tuple(columns)
        return cls(names, [tuple(map(row.get, names)) for row in rows])

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The keys of each row. A column that repeats a name gets its position: a, b, a_3."""
        names: dict[str, None] = {}
        for position, column in enumerate(self.columns, 1):
            name = column
            while name in names or (name != column and name in self.columns):
                name += f"_{position}"
            names[name] = None
        return tuple(names)

    def __len__(self) -> int:
        return len(self.tuples)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Rows: ...
    def __getitem__(self, index: int | slice) -> Row | Rows:
        if isinstance(index, slice):
            return Rows(self.columns, self.tuples[index])
        return dict(zip(self.names, self.tuples[index], strict=True))

    def column(self, name: str) -> list[Any]:
        position = self.names.index(name)
        return [row[position] for row in self.tuples]

    def to_arrow(self, schema: pa.Schema | None = None) -> pa.Table:
        """For `.to_pandas()` or `polars.from_arrow`."""
        import pyarrow as pa

        return pa.table({name: self.column(name) for name in self.names}, schema=schema)
