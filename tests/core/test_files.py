import os
import signal
import subprocess
import sys

import pytest

from martlet import InputError
from martlet.core.files import write_text

KILLED_MIDWAY = """
import os, pathlib
from martlet.core.files import replacing
with replacing(pathlib.Path("file")) as scratch:
    scratch.write_text("half")
    os.kill(os.getpid(), 9)
"""


def test_a_kill_leaves_the_earlier_file_and_nothing_that_a_build_would_read(tmp_path):
    (tmp_path / "file").write_text("earlier")
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY], cwd=tmp_path).returncode == -signal.SIGKILL
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*")} == {"file": "earlier"}


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "file").touch(0o600)
    write_text(tmp_path / "file", "new")
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def test_a_pipe_or_a_device_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"):
        write_text(tmp_path / "pipe", "new")
    assert (tmp_path / "pipe").is_fifo()


def test_output_to_a_link_goes_where_it_leads(cli, tmp_path):
    (tmp_path / "served.json").touch()
    (tmp_path / "link.json").symlink_to("served.json")
    assert cli("grafana", "-o", "link.json").code == 0
    assert "panels" in (tmp_path / "served.json").read_text()
