import pytest

from martlet.core.sources import SourceFile
from martlet.warehouse.row_groups import group_rows_for


@pytest.mark.parametrize(
    ("line_bytes", "file_bytes", "rows"),
    [
        (1024, 2**30, 32_768),
        (32 * 1024, 2**30, 8192),
        (100_000, 2**30, 2048),
        (2**22, 2**30, 2048),
        (100_000, 2**27, 32_768),
    ],
)
def test_a_group_of_a_large_input_holds_256_mib_at_most(tmp_path, line_bytes, file_bytes, rows):
    line = b'{"query": "%b"}\n' % (b"x" * (line_bytes - 14))
    with (path := tmp_path / "log.json").open("wb") as file:
        file.write(line * (2**22 // line_bytes))
        # The rest is a hole, which takes no disk.
        file.truncate(file_bytes)
    assert group_rows_for([SourceFile(path)]) == rows
