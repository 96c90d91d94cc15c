"""Writes a job as the audit log entries that BigQuery would."""

import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from martlet.core.files import replacing

_MIB = 2**20


@dataclass(slots=True)
class Job:
    """Tables are project.dataset.table. `reads` gives the columns read from each."""

    project: str
    job_id: str
    start: datetime
    seconds: float
    principal: str
    agent: str
    query: str = ""
    statement_type: str | None = "SELECT"
    processed_bytes: int = 0
    slot_ms: int = 0
    reads: Mapping[str, Sequence[str]] = field(default_factory=dict)
    views: Sequence[str] = ()
    destination: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    parent_id: str | None = None
    reservation: str | None = None
    error: tuple[int, str] | None = None
    cache_hit: bool = False
    is_load: bool = False
    exported: str | None = None

    @property
    def billed_bytes(self) -> int:
        """Whole MiB, and 10 at least."""
        return self.processed_bytes and max(10, -(-self.processed_bytes // _MIB)) * _MIB


def _uri(table: str) -> str:
    return "projects/{}/datasets/{}/tables/{}".format(*table.split("."))


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds") + "Z"


def _present(**fields: Any) -> dict[str, Any]:
    """Logs leave out what is empty, zero or false."""
    return {name: value for name, value in fields.items() if value}


def _entry(
    job: Job, number: int, resource_name: str, permission: str, metadata: dict[str, Any]
) -> dict[str, Any]:
    logged = _time(job.start + timedelta(seconds=job.seconds))
    return {
        "insertId": f"{job.job_id[-12:]}{number}",
        "logName": f"projects/{job.project}/logs/cloudaudit.googleapis.com%2Fdata_access",
        "protoPayload": {
            "@type": "type.googleapis.com/google.cloud.audit.AuditLog",
            "authenticationInfo": {"principalEmail": job.principal},
            "authorizationInfo": [{"granted": True, "permission": permission, "resource": resource_name}],
            "metadata": {"@type": "type.googleapis.com/google.cloud.audit.BigQueryAuditMetadata", **metadata},
            "methodName": "google.cloud.bigquery.v2.JobService.InsertJob",
            "requestMetadata": {"callerIp": "192.0.2.1", "callerSuppliedUserAgent": job.agent},
            "resourceName": resource_name,
            "serviceName": "bigquery.googleapis.com",
            "status": {},
        },
        "receiveTimestamp": logged,
        "resource": {"labels": {"location": "US", "project_id": job.project}, "type": "bigquery_project"},
        "severity": "ERROR" if job.error else "INFO",
        "timestamp": logged,
    }


def job_entry(job: Job) -> dict[str, Any]:
    name = f"projects/{job.project}/jobs/{job.job_id}"
    destination = _uri(job.destination or f"{job.project}._{job.job_id[-8:]}.anon{job.job_id[-12:]}")
    query = _present(
        query=job.query,
        statementType=job.statement_type,
        priority="QUERY_INTERACTIVE",
        destinationTable=destination,
    )
    config: dict[str, Any] = {"type": "QUERY", "queryConfig": query}
    if job.is_load:
        config = {"type": "IMPORT", "loadConfig": {"destinationTable": destination}}
    elif job.exported:
        config = {"type": "EXPORT", "extractConfig": {"sourceTable": _uri(job.exported)}}
    stats = _present(
        createTime=_time(job.start - timedelta(milliseconds=120)),
        startTime=_time(job.start),
        endTime=_time(job.start + timedelta(seconds=job.seconds)),
        totalSlotMs=job.slot_ms and str(job.slot_ms),
        parentJobName=job.parent_id and f"projects/{job.project}/jobs/{job.parent_id}",
        reservation="default-pipeline" if job.is_load or job.exported else job.reservation,
        queryStats=_present(
            totalProcessedBytes=job.processed_bytes and str(job.processed_bytes),
            totalBilledBytes=job.billed_bytes and str(job.billed_bytes),
            referencedTables=[_uri(table) for table in job.reads],
            referencedViews=[_uri(view) for view in job.views],
            cacheHit=job.cache_hit,
        ),
    )
    error = job.error and {"code": job.error[0], "message": job.error[1]}
    logged = {
        "jobConfig": _present(labels=job.labels, **config),
        "jobName": name,
        "jobStats": stats,
        "jobStatus": _present(jobState="DONE", errorResult=error),
    }
    return _entry(job, 0, name, "bigquery.jobs.create", {"jobChange": {"after": "DONE", "job": logged}})


def read_entries(job: Job, reason: str = "JOB") -> Iterator[dict[str, Any]]:
    """With another reason, such as CREATE_READ_SESSION, the reads belong to no job."""
    name = f"projects/{job.project}/jobs/{job.job_id}" if reason == "JOB" else None
    for number, (table, columns) in enumerate(job.reads.items(), 1):
        read = _present(fields=list(columns), jobName=name, reason=reason)
        yield _entry(job, number, _uri(table), "bigquery.tables.getData", {"tableDataRead": read})


def write_log(path: Path, entries: Iterable[Mapping[str, Any]]) -> None:
    lines = msgspec.json.Encoder().encode_lines(entries)
    with replacing(path) as scratch:
        scratch.write_bytes(gzip.compress(lines, compresslevel=3, mtime=0))
