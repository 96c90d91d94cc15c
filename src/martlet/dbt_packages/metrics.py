"""The package `metrics`: dbt_metrics' macros, answered from SQL that was compiled for each call."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, get_args

from martlet.core.errors import InputError, SettingsError
from martlet.dbt_packages import jinja
from martlet.dbt_packages.package import NOTICE, Files, package_files
from martlet.metrics import request as requests
from martlet.metrics.api import Metrics
from martlet.metrics.catalog import Catalog
from martlet.metrics.compiler import compile_request
from martlet.metrics.definitions import METRIC_CALL, Ref
from martlet.metrics.dialects import DialectName
from martlet.metrics.extensions import Extensions
from martlet.metrics.refs import Tables
from martlet.metrics.request import Request, Verbatim
from martlet.metrics.settings import MetricsSettings

NAME = "metrics"
MARK = "martlet-call "
_SIGNATURE = "compiled(key, request, start, end, where)"
# It gives back its own call, so that it also works inside the YAML of `develop`.
METRIC_MACRO = (
    f"{{# {NOTICE} It stands in for dbt's own, which knows only current metrics. #}}\n"
    + jinja.returning(
        "metric(name, name_in_package=none)",
        r'''"\x7b\x7b metric('" ~ (name_in_package or name) ~ "') \x7d\x7d"''',
    )
)
_ENTRIES: dict[str, Callable[..., Request]] = {
    "calculate": requests.calculate,
    "develop": requests.develop,
    "metric": requests.metric,
}
_PACKAGE_OF = {"cost": "leaner_query", "ga4": "ga4"}


@dataclass(frozen=True)
class Call:
    """One call of a macro, as dbt saw it in the file `origin`."""

    key: str
    origin: str
    adapter: str
    entry: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class MetricsPackage:
    """`packages` are the others that are synced, to which the built-in metrics then point."""

    layer: Metrics
    settings: MetricsSettings
    catalog: Catalog
    packages: Collection[str]

    def listening(self) -> Files:
        """A package that prints each call while dbt parses."""
        said = f"{jinja.string(MARK)} ~ tojson([key, model.original_file_path | default('a hook'), request])"
        return self._files(f"{{% do print({said}) %}}")

    def answering(self, calls: Iterable[Call]) -> Files:
        return self._files("".join(map(self._answer, sorted(calls, key=lambda call: call.key))))

    def _files(self, body: str) -> Files:
        constructors = ""
        for name, calculation in self.layer.extensions.calculations.items():
            names = [*calculation.parameters, *calculation.optional, "alias", "metric_list"]
            if odd := [word for word in (name, *names) if not re.fullmatch(r"[A-Za-z_]\w*", word, re.ASCII)]:
                raise SettingsError(f'"metrics.calculations": "{odd[0]}" cannot be named in dbt. Rename it.')
            signature, given = (", ".join(f"{n}={v or n}" for n in names) for v in ("none", None))
            constructors += jinja.returning(
                f"{name}({signature})", f"metrics.calculation('{name}', dict(kwargs, {given}))"
            )
        compiled = jinja.macro(_SIGNATURE, f"{body}{{{{ return(none) }}}}")
        return package_files(NAME) | {
            "macros/constructors.sql": constructors,
            "macros/compiled.sql": compiled,
        }

    def _answer(self, call: Call) -> str:
        """Dates may come and go from run to run, so there is SQL for each case."""
        if call.adapter not in get_args(DialectName):
            known = ", ".join(get_args(DialectName))
            raise InputError(f"Metrics cannot be compiled for {call.adapter}. Use a target on {known}.")
        lines = [f"{{% if key == '{call.key}' %}}"]
        for start, end in product((False, True), repeat=2):
            try:
                answer = f"return({self._expression(call, start, end)})"
            except InputError as error:
                if not (start or end):
                    raise InputError(f"{call.origin}: {error}") from None
                answer = f"exceptions.raise_compiler_error({jinja.string(str(error))})"
            case = f"{'' if start else 'not '}start and {'' if end else 'not '}end"
            lines.append(f"  {{% if {case} %}}{{{{ {answer} }}}}{{% endif %}}")
        return "\n".join([*lines, "{% endif %}\n"])

    def _expression(self, call: Call, start: bool, end: bool) -> str:
        holes = jinja.Holes()
        arguments = {
            name: _plain_names(given) if name in ("metric_list", "metric_name") else given
            for name, given in call.arguments.items()
        }
        if isinstance(calcs := arguments.get("secondary_calculations"), list):
            arguments["secondary_calculations"] = [
                calc | {"metric_list": _plain_names(calc["metric_list"])}
                if isinstance(calc, dict) and "metric_list" in calc
                else calc
                for calc in calcs
            ]
        try:
            request = _ENTRIES[call.entry](**arguments)
        except TypeError:
            raise InputError(
                "An argument of the metrics call is of the wrong kind. Give names or lists."
            ) from None
        request = replace(
            request,
            start_date=Verbatim(holes.add("start")) if start else None,
            end_date=Verbatim(holes.add("end")) if end else None,
            where=None if request.early else Verbatim(holes.add("where")),
        )
        compiled = compile_request(
            request,
            self.catalog,
            call.adapter,
            lambda ref: holes.add(self._table(ref, call.adapter)),
            self.settings,
            self._extensions(call.adapter),
        )
        return holes.expression(compiled.subquery)

    def _extensions(self, adapter: str) -> Extensions:
        """What was added in Python, and the settings' own SQL as the target's dialect reads it."""
        own = Extensions.from_settings(self.settings, self.settings.sql_dialect or adapter)
        added = self.layer.extensions
        return replace(
            added,
            aggregations=added.aggregations
            | {n.lower(): own.aggregations[n.lower()] for n in self.settings.aggregations},
            calculations=added.calculations
            | {n.lower(): own.calculations[n.lower()] for n in self.settings.calculations},
        )

    def _table(self, ref: Ref, adapter: str) -> str:
        if ref.kind == "mart" and (package := _PACKAGE_OF.get(str(ref.scope))) in self.packages:
            ref = Ref(ref.name, "ref", package)
        if ref.kind in ("ref", "source") and "." not in ref.name:
            names = [jinja.string(name) for name in (ref.scope, ref.name) if name]
            version = [f"v={jinja.string(ref.version)}"] if ref.version else []
            return f"{ref.kind}({', '.join(names + version)})"
        tables = Tables(self.layer.workspace, self.settings, self.layer.schemas)
        return jinja.string(tables.text(tables.guess(ref), adapter))


def _plain_names(given: Any) -> Any:
    if isinstance(given, list):
        return list(map(_plain_names, given))
    return METRIC_CALL.sub(r"\1", given) if isinstance(given, str) else given
