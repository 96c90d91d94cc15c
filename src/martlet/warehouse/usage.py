"""How a query uses a table's columns, from which a text file's columns get their types."""

from dataclasses import dataclass, field


@dataclass
class Usage:
    """`columns` are all that are read. The other sets say what some of them must be."""

    columns: set[str] = field(default_factory=set)
    times: set[str] = field(default_factory=set)
    numbers: set[str] = field(default_factory=set)
    # They group or pick rows, so values that differ must stay different.
    labels: set[str] = field(default_factory=set)
    # Functions take them apart, so the query may read their dates in its own way.
    texts: set[str] = field(default_factory=set)
    # Known to be there, though perhaps not read. They tell the header from a title.
    landmarks: set[str] = field(default_factory=set)
