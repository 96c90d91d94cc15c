"""The GA4 marts, from the demo shop's slim rows and, where it is at hand, from Google's public sample."""

import gzip
import random
from datetime import date, timedelta
from pathlib import Path

from benchmarks.harness import (
    MARTLET,
    Figure,
    build_figures,
    cached,
    file_floor,
    first_build,
    in_turn,
    ratio,
    timed,
)
from martlet.demo.entries import write_log
from martlet.demo.shop import Shop
from martlet.ga4.shape import EXPORT, LAYOUT
from martlet.warehouse.duck.dialect import DuckDialect
from martlet.warehouse.shapes import json_type

EVENTS_A_VISIT = 6.5
SAMPLE = Path(__file__).parents[2] / "shared/data/ga4/transcoded_20210131/events_20210131.ndjson.gz"


def export(events, days, over=90):
    """A file a day."""

    def write(folder):
        shop = Shop(random.Random(events))
        for day in (date(2026, 1, 1) + timedelta(n) for n in range(days)):
            rows = list(shop.day(day, round(events / over / EVENTS_A_VISIT)))
            write_log(folder / f"events_{day:%Y%m%d}.jsonl.gz", rows)

    return sorted(cached(f"ga4-{events}", write).iterdir())


def public_export(days):
    """The sample's 26,489 events again and again, each day with other users."""

    def write(folder):
        lines = gzip.decompress(SAMPLE.read_bytes())
        for number in range(days):
            day = f"{date(2021, 2, 1) + timedelta(number):%Y%m%d}"
            moved = lines.replace(b'"20210131"', f'"{day}"'.encode())
            moved = moved.replace(b'"user_pseudo_id":"', b'"user_pseudo_id":"%02d' % number)
            (folder / f"events_{day}.jsonl.gz").write_bytes(gzip.compress(moved, compresslevel=3))

    return sorted(cached(f"ga4-public-{days}", write).iterdir())


def as_parquet(files):
    def write(folder):
        import duckdb

        columns = {name: DuckDialect().type(kind) for name, kind in json_type(EXPORT, LAYOUT).fields}
        for file in files:
            rows = duckdb.read_json(str(file), columns=columns)
            rows.write_parquet(str(folder / file.name.replace("jsonl.gz", "parquet")))

    return sorted(cached("ga4-parquet", write).iterdir())


def figures(scratch, quick):
    usual, large = export(950_000, 90), None if quick else export(9_500_000, 91)
    if SAMPLE.exists():
        real = public_export(36)
        yield next(build_figures("GA4 marts, 954,000 public events", "ga4", real, None, scratch))
    yield from build_figures("GA4 marts, 950,000 generated events", "ga4", usual, large, scratch)
    store = scratch / "parquet.duckdb"
    parquet = in_turn(first_build("ga4", as_parquet(usual), store), file_floor(usual))
    yield Figure("The 950,000 events from Parquet", ratio(*parquet), "5x the lines' floor")
    steps = ("view_item", "add_to_cart", "begin_checkout", "purchase")
    funnel = timed(*MARTLET, "ga4", "funnel", *steps, "--by", "country", "--warehouse", store, cwd=scratch)
    yield Figure("A funnel of four steps over them", f"{funnel.wall_seconds:.2f} s elapsed", "")
