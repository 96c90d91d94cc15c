"""Real dbt. `DBT` starts it anew, and `warm_dbt()` forks it from a process that has done its start-up."""

import atexit
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

DBT = str(Path(sys.executable).with_name("dbt"))


@cache
def warm_dbt():
    """The command. It does not see variables that are read only at start-up, such as TZ and PYTHONPATH."""
    folder, here = tempfile.TemporaryDirectory(prefix="dbt-"), Path(__file__).parent
    address = str(Path(folder.name, "socket"))
    server = subprocess.Popen(
        [sys.executable, "-P", here / "server.py", address], cwd=folder.name, stdout=subprocess.PIPE
    )
    for ending in (folder.cleanup, server.communicate, server.kill):
        atexit.register(ending)
    assert server.stdout.readline() == b"ready\n"
    return (sys.executable, "-I", "-S", str(here / "client.py"), address)
