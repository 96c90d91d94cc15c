"""Gives a column of text one type, from all its values, so that no late row can be misread."""

from collections.abc import Collection
from functools import cached_property

from martlet.core.errors import InputError
from martlet.core.rows import Row
from martlet.core.types import Type
from martlet.warehouse.duck.casts import NOTHING, from_text
from martlet.warehouse.duck.engine import DuckDB
from martlet.warehouse.usage import Usage

_SPACES = r"[ '\x{a0}\x{202f}\x{2019}]"
_NUMBER = (
    r"[+-]?((0|[1-9]\d*|[1-9]\d{{0,2}}(({group}|{spaces})\d{{3}})+)({mark}\d+)?|{mark}\d+)([eE][+-]?\d+)?"
)
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = (
    r"(\d\d?[./-]\d\d?[./-](19|20)\d\d|\d\d?/\d\d?/\d\d|(19|20)\d\d[/-](0?\d|1[0-2])[/-]\d\d?"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{4}}|{_MONTH} \d\d?,? \d{{4}})"
)
# The kinds of text that every value of a column may be, as patterns.
_KINDS = {
    "integer": r"[+-]?(0|[1-9]\d{0,17})",
    "digits": r"\d+",
    "point": _NUMBER.format(group=",", mark=r"\.", spaces=_SPACES),
    "comma": _NUMBER.format(group=r"\.", mark=",", spaces=_SPACES),
    "without_comma": "[^,]*",
    "without_point": "[^.]*",
    "day_first": r"\d\d?[/-](0?\d|1[0-2])[/-]\d{4}.*",
    "month_first": r"(0?\d|1[0-2])[/-]\d\d?[/-]\d{4}.*",
    "boolean": "(?i)true|false",
    "date": r"\d{4}-\d\d-\d\d",
    "time": r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?",
    "spelled_date": _DAY,
    "spelled_time": rf"{_DAY}(,?[ T]\d\d?:\d\d[\d:.+\s\x{{202f}}-]*(?i:[ap]m|z|utc|gmt)?)?",
}


class TextColumn:
    """`separators` are those of the CSV files that it came from, and `where` names them in an error."""

    def __init__(
        self, duck: DuckDB, table: str, name: str, usage: Usage, separators: Collection[str], where: str
    ) -> None:
        self._duck, self._table, self._separators = duck, table, separators
        self._string, self._column = duck.dialect.string, duck.dialect.identifier(name)
        self._place = f'{where}, column "{name}"'
        self._value = f"CASE WHEN lower({self._column}) NOT IN {NOTHING} THEN {self._column} END"
        self._distinct = f"(SELECT DISTINCT {self._column} FROM {table})"
        self._is_time, self._is_number, self._is_label, self._is_text = (
            name.lower() in map(str.lower, names)
            for names in (usage.times, usage.numbers, usage.labels, usage.texts)
        )

    def typed(self) -> str:
        """SQL for its values. JSON and Parquet have types of their own, so most of their text stays text."""
        if self._is_time:
            return self._as_time()
        if not (self._separators or self._is_number):
            return self._column
        if self._misfits["sample"] is None:
            is_empty = self._all_fit("")
            return "CAST(NULL AS BIGINT)" if self._is_number else "NULL" if is_empty else self._column
        if number := self._as_number():
            return number
        for kind, type_name in (("boolean", "BOOLEAN"), ("date", "DATE"), ("time", "TIMESTAMP")):
            if kind in self._fits:
                return f"CAST({self._value} AS {type_name})"
        return self._as_time() if "spelled_time" in self._fits and not self._is_text else self._column

    def typed_in_json(self) -> str:
        """JSON has no type for dates."""
        if not (self._is_time or self._is_number) and self._all_fit(_KINDS["date"]):
            return f"CAST({self._column} AS DATE)"
        return self.typed()

    def _all_fit(self, pattern: str) -> bool:
        fits = f"regexp_full_match({self._column}, {self._string(pattern)})"
        return not self._duck.native_rows(f"SELECT 1 FROM {self._table} WHERE NOT {fits} LIMIT 1")

    @cached_property
    def _misfits(self) -> Row:
        """For each kind, a value that is not of it. `sample` is any value."""
        misfits = ", ".join(
            f'min(v) FILTER (NOT regexp_full_match(v, {self._string(pattern)})) AS "{kind}"'
            for kind, pattern in _KINDS.items()
        )
        values = f"(SELECT {self._value} AS v FROM {self._distinct})"
        return self._duck.native_rows(f"SELECT min(v) AS sample, {misfits} FROM {values}")[0]

    @property
    def _fits(self) -> set[str]:
        return {kind for kind in _KINDS if self._misfits[kind] is None}

    def _as_time(self) -> str:
        column = self._column
        # Times are nearly all distinct, so trying every kind on them would take longer than the query.
        for kind, type_name in (("date", "DATE"), ("time", "TIMESTAMP")):
            if self._all_fit(_KINDS[kind]):
                return f"CAST({column} AS {type_name})"
        if len(orders := self._fits & {"day_first", "month_first"}) == 1:
            # A day past the 12th anywhere in the column settles the order for all of it.
            year_first = r"\3-\2-\1" if "day_first" in orders else r"\3-\1-\2"
            column = rf"regexp_replace({column}, '^(\d+)[/-](\d+)[/-](\d{{4}})', '{year_first}')"
        is_day = "spelled_date" in self._fits or (
            "digits" in self._fits and len(self._misfits["sample"]) == 8
        )
        return from_text(column, Type("DATE" if is_day else "TIMESTAMP"), self._string(self._place))

    def _as_number(self) -> str | None:
        fits, misfits = self._fits, self._misfits
        if "integer" in fits or (self._is_number and "digits" in fits):
            return f"CAST({self._value} AS {'BIGINT' if 'integer' in fits else 'HUGEINT'})"
        if "digits" in fits:
            # A long run of digits is an id, which a DOUBLE would round.
            return None
        only_label = self._is_label and not self._is_number
        if len(marks := self._decimal_marks()) == 1:
            others = self._string(f"{_SPACES}|{',' if marks == {'point'} else '[.]'}")
            number = f"CAST(replace(regexp_replace({self._value}, {others}, '', 'g'), ',', '.') AS DOUBLE)"
            # Versions 1.1 and 1.10 are two.
            merges = f"SELECT count({self._value}) > count(DISTINCT {number}) FROM {self._distinct}"
            return None if only_label and self._duck.native_rows(merges).tuples[0][0] else number
        if marks and not only_label:
            example = misfits["without_comma"] or misfits["without_point"]
            raise InputError(
                f'{self._place}: "{example}" may have decimals or thousands. Write numbers like 1234.5.'
            )
        if self._is_number and not fits & {"boolean", "spelled_time", "time"}:
            raise InputError(
                f'{self._place}: cannot read "{misfits["point"][:60]}". Write numbers like 1234.5.'
            )
        return None

    def _decimal_marks(self) -> set[str]:
        """Those with which all values can be read."""
        fits, has_semicolons = self._fits, ";" in self._separators
        marks = fits & {"point", "comma"}
        if marks and "without_comma" in fits and ("without_point" in fits or not has_semicolons):
            return {"point"} if "point" in marks else marks
        is_mixed = has_semicolons and len(self._separators) > 1
        if marks and is_mixed and not fits & {"without_comma", "without_point"}:
            # Files that were saved in different locales: one's 2,5 says nothing about another's 1.234.
            return {"point", "comma"}
        return marks
