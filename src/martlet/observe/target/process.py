"""Runs the user's dbt as if Martlet were not there."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from martlet.core.errors import InputError


class Ending(NamedTuple):
    """`exit_code` is 128 plus the signal, as in a shell, if one ended dbt."""

    exit_code: int
    interrupted: bool


def find_program(name: str, environ: Mapping[str, str]) -> str | None:
    """Its absolute path, from the PATH or else from beside Martlet's Python."""
    found = shutil.which(name, path=environ.get("PATH")) or shutil.which(
        name, path=Path(sys.executable).parent
    )
    return found and str(Path(found).absolute())


def _in_foreground() -> bool:
    """There the terminal sends Ctrl-C to dbt too, and a second one would cut its clean-up short."""
    if os.name == "nt":
        return True
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def run_dbt(command: Sequence[str], environ: Mapping[str, str]) -> Ending:
    if not command:
        raise InputError("Give dbt's command after `--`, as in `martlet observe run -- dbt build`.")
    try:
        process = subprocess.Popen(command, env=environ)
    except OSError as error:
        raise InputError(
            f"{command[0]}: cannot be started ({error.strerror}). Give dbt's whole command, as in "
            "`martlet observe run -- dbt build`, with dbt on the PATH."
        ) from None
    received = []

    def pass_on(number: int, frame: object) -> None:
        received.append(number)
        if not (number == signal.SIGINT and _in_foreground()):
            process.send_signal(number)

    names = (
        ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {n: signal.signal(n, pass_on) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}
    try:
        code = process.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return Ending(code if code >= 0 else 128 - code, bool(received) or code < 0)
