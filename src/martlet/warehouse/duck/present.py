"""Presents anything that DuckDB can scan as a relation of a declared shape."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from martlet.core.errors import InputError
from martlet.core.types import Type
from martlet.warehouse.duck.casts import from_epoch, from_text, is_given
from martlet.warehouse.duck.dialect import DuckDialect
from martlet.warehouse.query import Subquery
from martlet.warehouse.shapes import Layout, Presenter, Shape, json_type, segments

_NAMED = re.compile(r"raw\.martlet_(?:leaf|choice)_\d+")
_NUMBERS = ("INT64", "FLOAT64", "UBIGINT", "INTEGER")


def present(
    scan: str, actual: Type, shape: Shape, layout: Layout, origin: str, *, is_csv: bool = False
) -> Subquery:
    """`scan` is a FROM item whose columns are `actual`; `origin` is SQL over it that names a row's file."""
    presenter = _DuckPresenter(shape, layout, is_csv)
    listed = ",\n  ".join(presenter.expressions("raw", actual))
    parsed = "".join(f", {sql} AS {name}" for name, sql, _ in presenter.parsed.values())
    leaves = "".join(f", {sql} AS {name}" for sql, name in presenter.leaves.items())
    choices = "".join(f", {sql} AS {name}" for sql, name in presenter.choices.items())
    rows = f"SELECT *, {origin} AS martlet_origin FROM {scan}"
    for added in filter(None, (parsed, leaves, choices)):
        rows = f"SELECT *{added} FROM ({rows}) AS raw"
    return Subquery(f"SELECT\n  {listed},\n  martlet_origin\nFROM ({rows}) AS raw")


class _Text(NamedTuple):
    """A field that holds a number, a time or a truth value as text."""

    value: str
    declared: Type
    where: str


class _DuckPresenter(Presenter):
    def __init__(self, shape: Shape, layout: Layout, is_csv: bool) -> None:
        super().__init__(DuckDialect(), shape, layout)
        self._is_csv = is_csv
        # Each column of JSON text is parsed once: text -> (alias, parsing SQL, resulting type).
        self.parsed: dict[str, tuple[str, str, Type]] = {}
        self.leaves: dict[str, str] = {}
        self.choices: dict[str, str] = {}
        self._texts: dict[str, _Text] = {}

    def named(self, value: str) -> str:
        """Each step of a path costs as much as its struct is wide, and inside a CASE no steps are shared."""
        return "raw." + self.leaves.setdefault(value, f"martlet_leaf_{len(self.leaves)}")

    def _place(self, where: str) -> str:
        return f"martlet_origin || {self.dialect.string(f', field {where}')}"

    def from_json(self, text: str, actual: Type, path: str, depth: int, declared: Type) -> str | None:
        under = segments(path)[:depth]
        if text not in self.parsed:
            kind = json_type(self.shape, self.layout, under)
            # The console's CSV wraps a nested value in an object named after its column.
            wrapper = self.dialect.string(r'^\{\s*"' + under[-1] + r'"\s*:')
            inside = f"json_extract({text}, {self.dialect.string('$.' + under[-1])})"
            bare = f"CASE WHEN regexp_matches({text}, {wrapper}) THEN {inside} ELSE {text} END"
            structure = self.dialect.string(json.dumps(self.dialect.type(kind)))
            failure = f"error({self._place('.'.join(under))} || ': not valid JSON: ' || left({text}, 60))"
            sql = (
                f"CASE WHEN {text} IS NOT NULL THEN "
                f"COALESCE(TRY(json_transform({text if depth > 1 else bare}, {structure})), "
                f"CASE WHEN trim({text}) <> '' AND NOT json_valid({text}) THEN {failure} END) END"
            )
            self.parsed[text] = (f"martlet_json_{len(self.parsed)}", sql, kind)
        alias, _, kind = self.parsed[text]
        return self._follow(f"raw.{alias}", kind, path, declared, depth)

    def first_of(self, options: Sequence[str]) -> str:
        """COALESCE copies every value if one is NULL. A CASE that goes one way for all rows does not."""
        merged: list[str] = []
        for is_text, group in groupby(options, self._texts.__contains__):
            run = list(group)
            merged += [self._first_text([self._texts[option] for option in run])] if is_text else run
        first, *others = merged
        if not (only_first := _all_null(others)):
            return super().first_of(merged)
        return f"IF({only_first}, {first}, {super().first_of(merged)})"

    def _first_text(self, texts: Sequence[_Text]) -> str:
        """A conversion is slow to plan, so of several texts only the one that wins is converted."""
        (value, declared, where), *others = texts
        place = self._place(where)
        if others:
            given = " ".join(f"WHEN {is_given(text.value)} THEN {text.value}" for text in texts)
            choice = f"CASE WHEN {_all_null([text.value for text in others])} THEN {value} {given} END"
            value = "raw." + self.choices.setdefault(choice, f"martlet_choice_{len(self.choices)}")
            places = " ".join(f"WHEN {text.value} THEN {self._place(text.where)}" for text in texts)
            place = f"CASE {value} {places} END"
        return from_text(value, declared, place, respelled=self._is_csv)

    def each(self, array: str, item: str, body: str) -> str:
        return f"list_transform({array}, lambda {item}: {body})"

    def cast(self, value: str, actual: Type, declared: Type, where: str) -> str:
        if actual.name == "MAP":
            entries = f"map_entries({value})"
            in_order = f"IF(cardinality({value}) > 1, list_sort({entries}), {entries})"
            return f"CAST({in_order} AS {self.dialect.type(declared)})"
        if actual.element or actual.fields:
            raise InputError(f"The field {where} should be {declared}, but is {actual}. Export it unchanged.")
        if declared.element or declared.fields:
            # A writer that saw only NULLs had to make up a scalar type.
            return self.dialect.literal(None, declared)
        if actual.name == "STRING":
            text = _Text(value, declared, where)
            self._texts[sql := self._first_text([text])] = text
            return sql
        if declared.name == "TIMESTAMP" and actual.name in _NUMBERS:
            return from_epoch(value)
        if declared.name == "DATE" and actual.name in _NUMBERS:
            return self._first_text([_Text(f"CAST({value} AS VARCHAR)", declared, where)])
        return f"CAST({value} AS {self.dialect.type(declared)})"


def _all_null(values: Sequence[str]) -> str:
    """The condition that nothing which the values are made from is there."""
    return " AND ".join(f"{name} IS NULL" for name in dict.fromkeys(_NAMED.findall(" ".join(values))))
