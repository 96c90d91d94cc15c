"""Settings of the two engines."""

from typing import Annotated

import msgspec

from martlet.core.config import Section, about

# Both engines take these names as they are.
SchemaName = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]


class DuckDBSettings(Section, frozen=True):
    memory_limit: Annotated[
        str, about("Memory for DuckDB; more spills to disk. Builds use up to 4 cores in 2GB, and 8 in 8GB.")
    ] = "2GB"
    temp_directory: Annotated[str | None, about("Folder to spill into; the system's by default.")] = None
    lock_wait_seconds: Annotated[
        float, about("Seconds to wait while another program has the file.", ge=0)
    ] = 60


class BigQuerySettings(Section, frozen=True):
    billing_project: Annotated[
        str | None, about("Project that runs and pays for jobs; the warehouse's or the source's by default.")
    ] = None
    location: Annotated[
        str | None, about("Location of new datasets, such as EU; the source's by default, else US.")
    ] = None
    key_file: Annotated[
        str | None, about("Service account key file; Application Default Credentials by default.")
    ] = None
    impersonate: Annotated[str | None, about("E-mail address of a service account to act as.")] = None
    maximum_bytes_billed: Annotated[int, about("Byte cap of each job; 1 TiB by default.", gt=0)] = 2**40
    usd_per_tib: Annotated[float, about("Price at which Martlet's own jobs are reported.", ge=0)] = 6.25
    threads: Annotated[int, about("Models that run side by side.", ge=1, le=32)] = 4
    job_timeout_seconds: Annotated[int, about("Seconds after which BigQuery cancels a job.", gt=0)] = 3600
    retry_seconds: Annotated[float, about("Seconds to keep retrying a passing fault.", ge=0)] = 600
    lock_wait_seconds: Annotated[float, about("Seconds to wait for another build to finish.", ge=0)] = 600
