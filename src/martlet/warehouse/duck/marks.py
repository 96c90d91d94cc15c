"""What lowering and the keeping of its results share. Nothing here imports sqlglot."""

import hashlib
from pathlib import Path

# Parameters and tables leave this mark around their names, so that one lowering serves every window.
MARK = "\x00"


def rules_stamp(sqlglot_version: str) -> str:
    """Changes with sqlglot, and with any of the code that lowers, as that is on disk now."""
    folder = Path(__file__).parent
    files = [*folder.glob("*.py"), *folder.glob("user_sql/*.py"), *folder.glob("user_sql/*.sql")]
    code = b"".join(file.read_bytes() for file in sorted(files))
    return sqlglot_version + hashlib.sha256(code).hexdigest()
