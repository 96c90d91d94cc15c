"""Reads where dbt put its models and sources."""

from pathlib import Path

import msgspec

from martlet.core.dbt_json import DECODE_ERRORS, decode_dbt_json
from martlet.core.errors import InputError
from martlet.core.sources import SourceFile
from martlet.metrics.definitions import Ref


def read_json[T](path: Path, kind: type[T]) -> T:
    with SourceFile(path).open() as file:
        content = file.read()
    try:
        return decode_dbt_json(content, kind)
    except DECODE_ERRORS as error:
        raise InputError(f"{path}: not a file that dbt wrote ({error}). Run `dbt parse` again.") from None


class _Config(msgspec.Struct):
    materialized: str | None = None


class Node(msgspec.Struct):
    name: str
    resource_type: str
    package_name: str = ""
    source_name: str | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    version: str | float | None = None
    latest_version: str | float | None = None
    config: _Config = msgspec.field(default_factory=_Config)

    def answers(self, ref: Ref) -> bool:
        if ref.kind == "source":
            return (self.source_name, self.name) == (ref.scope, ref.name)
        return (
            self.name == ref.name
            and self.resource_type in ("model", "seed", "snapshot")
            and ref.scope in (None, self.package_name)
            and _version(self.version) == _version(ref.version or self.latest_version)
        )


def _version(version: str | float | None) -> str:
    return str(version).removesuffix(".0")


class _Metadata(msgspec.Struct):
    project_name: str | None = None


class Manifest(msgspec.Struct):
    nodes: dict[str, Node]
    sources: dict[str, Node] = {}
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)

    def find(self, ref: Ref) -> Node | None:
        found = [node for node in (*self.nodes.values(), *self.sources.values()) if node.answers(ref)]
        found = [node for node in found if node.package_name == self.metadata.project_name] or found
        if len(found) > 1:
            raise InputError(
                f"{ref} is in several packages. Write ref('{found[0].package_name}', '{ref.name}')."
            )
        return found[0] if found else None
