"""Reads simple, ratio and derived metrics from dbt's semantic_manifest.json."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sqlglot import TokenType, tokenize
from sqlglot.errors import TokenError

from martlet.core.errors import InputError
from martlet.metrics.catalog import Unusable
from martlet.metrics.definitions import Dimension, Join, Metric, Ref
from martlet.metrics.settings import GRAINS

Json = Mapping[str, Any]
_METHODS = ("sum", "min", "max", "count", "count_distinct", "average", "median", "sum_boolean")
_CALL = re.compile(r"""\{\{\s*(?:Dimension|Entity)\(\s*(?:\w*name\s*=\s*)?['"](\w+)['"]\s*\)\s*\}\}""")


class _Unsupported(Exception):
    pass


def read_semantic_manifest(document: Json, origin: str) -> list[Metric | Unusable]:
    try:
        return list(_Reader(document, origin).metrics())
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{origin}: not a semantic manifest ({error!r}). Run `dbt parse` again.") from None


class _Reader:
    def __init__(self, document: Json, origin: str) -> None:
        self._origin = origin
        self._models: list[Json] = document["semantic_models"]
        self._entries = {entry["name"]: entry for entry in document["metrics"]}
        self._measures = {
            m["name"]: (model, m) for model in self._models for m in model.get("measures") or ()
        }
        # Inputs with filters of their own become metrics of their own.
        self._variants: dict[str, Metric] = {}

    def metrics(self) -> Iterator[Metric | Unusable]:
        for name in self._entries:
            try:
                yield self._metric(name, name, ())
            except _Unsupported as what:
                problem = (
                    f'{self._origin}: metric "{name}" is not supported: {what}. Query it with MetricFlow.'
                )
                yield Unusable(name, self._origin, problem, sound=True)
        yield from self._variants.values()

    def _metric(self, source: str, name: str, filters: tuple[str, ...]) -> Metric:
        entry = self._entries[source]
        params, filters = entry["type_params"], (*filters, *_filters(entry))
        if entry["type"] == "simple":
            metric = self._simple(name, params, filters)
        elif entry["type"] == "ratio":
            parents = [
                self._input(name, side, params[side], filters) for side in ("numerator", "denominator")
            ]
            metric = self._derived(name, " / ".join(map(_call, parents)), parents)
        elif entry["type"] == "derived":
            inputs = {item.get("alias") or item["name"]: item for item in params["metrics"]}
            named = {alias.lower(): self._input(name, alias, item, filters) for alias, item in inputs.items()}
            metric = self._derived(name, _with_calls(params["expr"], named), list(named.values()))
        else:
            raise _Unsupported(f"it is a {entry['type']} metric")
        return replace(metric, label=entry.get("label") or "", description=entry.get("description") or "")

    def _input(self, child: str, role: str, item: Json, filters: tuple[str, ...]) -> Metric:
        if item.get("offset_window") or item.get("offset_to_grain"):
            raise _Unsupported("it offsets an input in time")
        filters = (*filters, *_filters(item))
        try:
            parent = self._metric(item["name"], f"{child}__{role}" if filters else item["name"], filters)
        except _Unsupported as what:
            raise _Unsupported(f'of its input "{item["name"]}", {what}') from None
        if filters:
            self._variants[parent.name] = parent
        return parent

    def _derived(self, name: str, expression: str, parents: list[Metric]) -> Metric:
        return Metric(
            name,
            self._origin,
            "derived",
            expression,
            grains=tuple(grain for grain in GRAINS if all(grain in p.grains for p in parents)),
            dimensions={
                d: Dimension(d) for d in parents[0].dimensions if all(d in p.dimensions for p in parents)
            },
            zero_filled=False,
        )

    def _simple(self, name: str, params: Json, filters: tuple[str, ...]) -> Metric:
        if used := params.get("measure"):
            model, measure = self._measures[used["name"]]
            filters += _filters(used)
        else:
            used = params
            measure = {"name": name, **params["metric_aggregation_params"], "expr": params.get("expr")}
            model = {m["name"]: m for m in self._models}[measure["semantic_model"]]
        if measure["agg"] not in _METHODS:
            raise _Unsupported(f"it aggregates by {measure['agg']}")
        if measure["agg"] == "median" and (measure.get("agg_params") or {}).get("use_discrete_percentile"):
            raise _Unsupported("it is a discrete median")
        if measure.get("non_additive_dimension"):
            raise _Unsupported("it has a non-additive dimension")
        if used.get("fill_nulls_with") not in (None, 0):
            raise _Unsupported("it fills NULLs with a value other than 0")
        time_name = measure.get("agg_time_dimension") or model["defaults"]["agg_time_dimension"]
        time = {d["name"]: d for d in model["dimensions"]}[time_name]
        finest = _granularity(time)
        dimensions = self._dimensions(model)
        for template in filters:
            if "{{" in _CALL.sub("", template) or not set(_CALL.findall(template)) <= dimensions.keys():
                raise _Unsupported(
                    f"its filter {template.strip()!r} needs more than a dimension one join away"
                )
        counts_true = measure["agg"] == "sum_boolean"
        return Metric(
            name,
            self._origin,
            "sum" if counts_true else measure["agg"],
            f"CASE WHEN {_sql(measure)} THEN 1 ELSE 0 END" if counts_true else _sql(measure),
            _relation(model),
            _sql(time),
            GRAINS[GRAINS.index(finest) :] if finest in GRAINS else GRAINS,
            dimensions,
            dimension_filters=tuple(_CALL.sub(r"\1", template) for template in filters),
            zero_filled=used.get("fill_nulls_with") == 0,
        )

    def _dimensions(self, model: Json) -> dict[str, Dimension]:
        own = _categories(model, None)
        found = {**{e["name"]: Dimension(e["name"], _sql(e)) for e in model["entities"]}, **own}
        prefixes = [model["primary_entity"]] if model.get("primary_entity") else []
        for entity in model["entities"]:
            if entity["type"] != "foreign":
                prefixes.append(entity["name"])
            for other in self._models:
                # A slowly changing table has many rows for a key.
                if other is model or any(
                    (d.get("type_params") or {}).get("validity_params") for d in other["dimensions"]
                ):
                    continue
                for key in other["entities"]:
                    matches = key["name"] == entity["name"] and key["type"] in ("primary", "unique")
                    if matches and (join := _join(model, entity, other, key)):
                        found |= {f"{key['name']}__{n}": d for n, d in _categories(other, join).items()}
        return found | {f"{prefix}__{name}": d for prefix in prefixes for name, d in own.items()}


def _join(model: Json, entity: Json, other: Json, key: Json) -> Join | None:
    """MetricFlow also matches each partition dimension that the two models share."""
    pairs = [(_sql(entity), _sql(key))]
    theirs = {d["name"]: d for d in other["dimensions"] if d.get("is_partition")}
    for own in model["dimensions"]:
        if own.get("is_partition") and (their := theirs.get(own["name"])):
            if own["type"] == "categorical":
                pairs.append((_sql(own), _sql(their)))
            elif _granularity(own) == _granularity(their) == "day":
                pairs.append((f"CAST({_sql(own)} AS DATE)", f"CAST({_sql(their)} AS DATE)"))
            else:
                return None
    return Join(_relation(other), tuple(ours for ours, _ in pairs), tuple(its for _, its in pairs))


def _granularity(time: Json) -> str:
    """dbt writes none for `dimension: time` on a column, and MetricFlow then takes days."""
    return (time.get("type_params") or {}).get("time_granularity") or "day"


def _categories(model: Json, join: Join | None) -> dict[str, Dimension]:
    return {
        d["name"]: Dimension(d["name"], _sql(d), join)
        for d in model["dimensions"]
        if d["type"] == "categorical"
    }


def _sql(element: Json) -> str:
    return str(element["name"] if element.get("expr") is None else element["expr"])


def _relation(model: Json) -> Ref:
    node = model["node_relation"]
    return Ref(node["alias"], "relation", node["schema_name"], database=node.get("database"))


def _filters(element: Json) -> tuple[str, ...]:
    return tuple(f["where_sql_template"] for f in (element.get("filter") or {}).get("where_filters", ()))


def _call(metric: Metric) -> str:
    return f"{{{{ metric('{metric.name}') }}}}"


def _with_calls(expression: str, parents: Mapping[str, Metric]) -> str:
    """The expression in dbt_metrics' spelling. Only tokens are read, since its dialect is not known yet."""
    try:
        tokens = tokenize(expression)
    except TokenError:
        raise _Unsupported("its expression cannot be read") from None
    following = [token.token_type for token in tokens[1:]] + [None]
    for token, after in reversed(list(zip(tokens, following, strict=False))):
        is_name = token.token_type != TokenType.STRING and after != TokenType.L_PAREN
        if is_name and (parent := parents.get(token.text.lower())):
            expression = expression[: token.start] + _call(parent) + expression[token.end + 1 :]
    return expression
