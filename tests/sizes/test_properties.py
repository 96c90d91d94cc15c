"""Shortcuts and the cache give what one dry run per column and partition gives."""

import random
from datetime import date

import pytest

from martlet.core.types import Column, parse_type
from tests.rig.tiers import mostly_slow
from tests.sizes.tables import cells, scan

VALUES = {"INT64": 1, "BOOL": True, "STRING": "ab", "ARRAY<INT64>": [1, 2], "STRUCT<a INT64>": {"a": 1}}


@pytest.mark.parametrize("seed", mostly_slow(range(5), 0))
def test_sizes_hold_through_appends_deletes_and_schema_changes(stub, tmp_path, seed):
    dice = random.Random(seed)
    by = ["k", "k", "k", None, "k"][seed]
    table = stub.add_weighed("p.d.t", "k DATE, id INT64", by=by, required=("id",))
    kinds, null_rates = {}, {}

    def add_column():
        name = f"c{len(kinds)}"
        kinds[name] = dice.choice([*VALUES, "INT64", "INT64"])
        null_rates[name] = dice.choice([0, 0, 0.1, 0.5, 0.9, 1])
        table.columns = [*table.columns, Column(name, parse_type(kinds[name]))]

    def drop_column():
        gone = dice.choice(table.columns[2:])
        table.columns = [column for column in table.columns if column != gone]

    def swap_names():
        a, b = (column.name for column in dice.sample(table.columns[2:], 2))
        other = {a: b, b: a}
        table.columns = [Column(other.get(c.name, c.name), c.type) for c in table.columns]
        for mapping in (kinds, null_rates, *(r for records in table.held.values() for r in records)):
            mapping[a], mapping[b] = mapping.get(b), mapping.get(a)

    def append():
        for _ in range(dice.randint(1, 9)):
            day = dice.choice([None, date(1950, 1, 1), *(date(2026, 1, n) for n in range(1, 9))])
            names = [column.name for column in table.columns[2:]]
            values = {n: None if dice.random() < null_rates[n] else VALUES[kinds[n]] for n in names}
            table.add({"k": day, "id": dice.randrange(4), **values})

    def delete():
        doomed = dice.randrange(4)
        table.delete(lambda record: record["id"] == doomed)

    for change in [add_column] * 6 + [append] * 2:
        change()
    changes = [append, append, delete, add_column, drop_column, swap_names]
    dice.shuffle(changes)
    asked = naive = 0
    for change in [append, *changes]:
        change()
        found = scan(tmp_path, "bigquery://p/d/t")
        assert cells(found) == table.truth(), change.__name__
        asked, naive = asked + found.dry_runs, naive + len(found.rows)
    assert asked < naive or by is None
