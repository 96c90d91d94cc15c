"""Reads values as exports and spreadsheets spell them, and fails rather than guess."""

from collections.abc import Callable
from functools import partial

from martlet.core.types import Type

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %I:%M:%S.%f %p")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
NOTHING = "('', 'null', 'none', 'nan', 'nat', 'n/a', 'na', '#n/a', '-', '\\n')"
_ADVICE = {
    "BOOL": "Write true or false",
    "DATE": "Write dates as YYYY-MM-DD: day and month could be swapped otherwise",
    "FLOAT64": "Write numbers like 1234.5",
    "INT64": "Write whole numbers as plain digits, not rounded by a spreadsheet",
    "TIMESTAMP": "Write times as YYYY-MM-DD HH:MM:SS: day and month could be swapped otherwise",
}


def from_text(text: str, declared: Type, where: str, *, respelled: bool = True) -> str:
    """DuckDB SQL that converts the VARCHAR `text`. `where` is SQL for the place that an error names.

    `respelled` also takes the dates that spreadsheets write, which makes the SQL slow to plan.
    """
    if declared.name not in _ADVICE:
        return text
    readers: dict[str, Callable[[str, str], tuple[str, str]]] = {
        "BOOL": _boolean,
        "DATE": partial(_date, respelled=respelled),
        "FLOAT64": _float,
        "INT64": _integer,
        "TIMESTAMP": partial(_timestamp, respelled=respelled),
    }
    quick, careful = readers[declared.name](text, f"trim({text}, ' ' || chr(9) || chr(160))")
    failure = f"error({where} || ': cannot read \"' || left({text}, 60) || '\". {_ADVICE[declared.name]}')"
    return f"COALESCE({quick}, CASE WHEN {is_given(text)} THEN COALESCE({careful}, {failure}) END)"


def is_given(text: str) -> str:
    """The condition that a text is not one of the ways to write NULL."""
    return f"{text} IS NOT NULL AND lower(trim({text})) NOT IN {NOTHING}"


def from_epoch(number: str) -> str:
    """Seconds, milliseconds, microseconds or nanoseconds: for any date since 1974 the size tells which."""
    scale = f"""CASE WHEN {number} < 1e11 THEN 1e6 WHEN {number} < 1e14 THEN 1e3
        WHEN {number} < 1e17 THEN 1 ELSE 1e-3 END"""
    return f"make_timestamp(TRY_CAST({number} * {scale} AS BIGINT))"


def _boolean(text: str, trimmed: str) -> tuple[str, str]:
    return f"TRY_CAST({text} AS BOOLEAN)", f"TRY_CAST({trimmed} AS BOOLEAN)"


def _integer(text: str, trimmed: str) -> tuple[str, str]:
    plain = f"CASE WHEN CAST(TRY_CAST({text} AS BIGINT) AS VARCHAR) = {text} THEN CAST({text} AS BIGINT) END"
    group = r"[,. ''\x{a0}\x{202f}\x{2019}]"
    # 1.000 is one or a thousand; 1.04858E+07 has lost its last digits.
    careful = f"""CASE
        WHEN regexp_full_match({trimmed}, '[1-9]\\d{{0,2}}\\.000') THEN NULL
        WHEN regexp_full_match({trimmed}, '[+-]?\\d+([.,]0{{1,2}}|\\.0+)?')
          THEN TRY_CAST(regexp_extract({trimmed}, '[+-]?\\d+') AS BIGINT)
        WHEN regexp_full_match({trimmed}, '-?\\d{{1,3}}({group}\\d{{3}})+([.,]0{{1,2}})?')
          THEN TRY_CAST(regexp_replace({trimmed}, '[.,]0{{1,2}}$|{group}', '', 'g') AS BIGINT)
        WHEN regexp_full_match({trimmed}, '\\d(\\.\\d+)?(E|e\\+?)\\d+') THEN TRY_CAST({trimmed} AS BIGINT)
        WHEN TRY_CAST(regexp_extract({trimmed}, '^\\d\\.\\d+E\\+(\\d+)$', 1) AS INT)
            <= strpos({trimmed}, 'E') - 3
          THEN TRY_CAST({trimmed} AS BIGINT)
      END"""
    return plain, careful


def _float(text: str, trimmed: str) -> tuple[str, str]:
    return f"TRY_CAST({text} AS DOUBLE)", f"TRY_CAST({trimmed} AS DOUBLE)"


def _date(text: str, trimmed: str, respelled: bool) -> tuple[str, str]:
    compact = f"CAST(try_strptime({trimmed}, '%Y%m%d') AS DATE)"
    _, careful = _timestamp(text, trimmed, respelled)
    quick = f"CASE WHEN length({text}) = 10 AND {text} LIKE '____-__-__' THEN TRY_CAST({text} AS DATE) END"
    return (
        quick,
        f"CASE WHEN regexp_full_match({trimmed}, '\\d{{8}}') THEN {compact} ELSE CAST({careful} AS DATE) END",
    )


def _timestamp(text: str, trimmed: str, respelled: bool) -> tuple[str, str]:
    # A cast to TIMESTAMP drops offsets and reads 01/02/24 as the year 1, so it gets only the usual forms.
    in_utc = f"(ends_with({text}, 'Z') OR ends_with({text}, ' UTC')) AND {text} LIKE '____-%'"
    quick = f"CASE WHEN {in_utc} THEN TRY_CAST({text} AS TIMESTAMP) END"
    year_first = f"regexp_matches({trimmed}, '^\\d{{4}}[-/]\\d')"
    with_offset = f"CAST(TRY_CAST({trimmed} AS TIMESTAMPTZ) AS TIMESTAMP)"
    epoch = f"WHEN TRY_CAST({text} AS DOUBLE) >= 1e8 THEN {from_epoch(f'TRY_CAST({text} AS DOUBLE)')}"
    if not respelled:
        return quick, f"CASE {epoch} WHEN {year_first} THEN {with_offset} END"
    spaced = (
        f"regexp_replace(regexp_replace({trimmed}, '\\s*(UTC|GMT|Z)$', ''), '[,\\s\\x{{202f}}]+', ' ', 'g')"
    )
    slashed = f"regexp_replace({spaced}, '^(\\d+)[./-](\\d+)[./-](\\d{{4}})', '\\1/\\2/\\3')"

    def parsed(value: str, *days: str) -> str:
        return f"try_strptime({value}, {[day + clock for day in days for clock in _CLOCKS]})"

    day_first, month_first = parsed(slashed, "%d/%m/%Y"), parsed(slashed, "%m/%d/%Y")
    careful = f"""CASE
        WHEN {year_first} THEN COALESCE({with_offset}, {parsed(spaced, "%Y-%m-%d", "%Y/%m/%d")})
        {epoch}
        WHEN regexp_matches({trimmed}, '^\\d\\d?\\.\\d\\d?\\.\\d{{4}}') THEN {day_first}
        WHEN regexp_matches({trimmed}, '^\\d\\d?[/-]\\d\\d?[/-]\\d{{4}}')
          THEN CASE WHEN {day_first} <> {month_first} THEN NULL ELSE COALESCE({day_first}, {month_first}) END
        WHEN regexp_matches({trimmed}, '\\d{{4}}')
          THEN {parsed(f"replace({spaced}, '-', ' ')", *_NAMED_MONTHS)}
      END"""
    return quick, careful
