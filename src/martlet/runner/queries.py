"""Queries that read a mart and are no part of it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from martlet.runner.mart import Mart
from martlet.runner.model import Model


@cache
def _inline_models(folder: Path) -> Mapping[str, Model]:
    files = folder.glob("*.sql")
    return {file.stem: Model(file.stem, file.read_text("utf-8").strip(), "inline") for file in files}


def with_queries(mart: Mart, folder: Path) -> Mart:
    """With each .sql file of the folder as an inline model. One that has a model's name takes its place."""
    return replace(mart, models={**mart.models, **_inline_models(folder)})
