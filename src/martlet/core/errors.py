"""Every error that a user can mend. Messages say what, where and what next."""

import errno
from collections.abc import Iterable

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class MartletError(Exception):
    """The root of Martlet's errors. The CLI prints it and exits with `exit_code`."""

    exit_code = 2


class InputError(MartletError):
    """A source file, an argument or a query cannot be used."""


class SettingsError(MartletError):
    """A setting is unknown or has a bad value."""


class WarehouseError(MartletError):
    """The warehouse failed or refused."""

    exit_code = 3


def scratch_failed(error: OSError) -> WarehouseError:
    return WarehouseError(
        f"A scratch file cannot be written ({error.strerror or error}). "
        'Free some disk, or set TMPDIR and "duckdb.temp_directory" to a folder with room.'
    )


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that suggests the nearest known name, or nothing.

    >>> did_you_mean("contry", ["country", "plan"])
    ' Did you mean "country"?'
    """
    from difflib import get_close_matches

    by_folded = {candidate.lower(): candidate for candidate in known}
    near = get_close_matches(name.lower(), by_folded, n=1, cutoff=cutoff)
    return f' Did you mean "{by_folded[near[0]]}"?' if near else ""


def utf8(text: str, what: str) -> str:
    """The text, unless it came from bytes that are not UTF-8, which no warehouse takes."""
    try:
        text.encode()
    except UnicodeEncodeError:
        shown = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
        raise InputError(f'{what} "{shown[:500]}" is not UTF-8. Respell it, or use a UTF-8 locale.') from None
    return text
