"""Invented rows of the GA4 export, and a site that builds them."""

import gzip
import json
from datetime import UTC, datetime

from martlet import Project
from martlet.core.types import parse_type

_SLOTS = {str: "string_value", int: "int_value", float: "double_value"}
_PAIRS = """ARRAY<STRUCT<key STRING,
    value STRUCT<string_value STRING, int_value INT64, float_value FLOAT64, double_value FLOAT64>>>"""
_COMMON = f"""event_date STRING, event_timestamp INT64, event_name STRING, event_params {_PAIRS},
    user_id STRING, user_pseudo_id STRING, user_properties {_PAIRS}, platform STRING,
    device STRUCT<category STRING, web_info STRUCT<browser STRING>>, geo STRUCT<country STRING>,
    traffic_source STRUCT<name STRING, medium STRING, source STRING>,
    ecommerce STRUCT<transaction_id STRING, purchase_revenue FLOAT64, purchase_revenue_in_usd FLOAT64,
      refund_value FLOAT64, refund_value_in_usd FLOAT64>"""
_ITEM = "item_id STRING, price FLOAT64, quantity INT64, item_revenue FLOAT64"
SCHEMA_2020 = parse_type(f"STRUCT<{_COMMON}, stream_id INT64, items ARRAY<STRUCT<{_ITEM}>>>")
SCHEMA_2026 = parse_type(f"""STRUCT<{_COMMON}, stream_id STRING, items ARRAY<STRUCT<{_ITEM},
      item_params {_PAIRS}>>,
    privacy_info STRUCT<analytics_storage STRING>, batch_event_index INT64, not_yet_known STRUCT<x INT64>,
    collected_traffic_source STRUCT<manual_source STRING, manual_medium STRING,
      manual_campaign_name STRING, gclid STRING>,
    session_traffic_source_last_click STRUCT<
      manual_campaign STRUCT<source STRING, medium STRING, campaign_name STRING>,
      cross_channel_campaign STRUCT<source STRING, medium STRING, default_channel_group STRING>>>""")


def pairs(values):
    return [{"key": k, "value": {} if v is None else {_SLOTS[type(v)]: v}} for k, v in values.items()]


def event(at="03-01 10:00", name="page_view", client="c1", session=1, page=None, params=None, **fields):
    """`at` is a UTC time in 2026."""
    moment = datetime.fromisoformat(f"2026-{at}").replace(tzinfo=UTC)
    named = {
        "ga_session_id": session,
        "page_location": None if page is None else f"https://example.com{page}",
    }
    return {
        "event_date": f"{moment:%Y%m%d}",
        "event_timestamp": round(moment.timestamp() * 10**6),
        "event_name": name,
        "event_params": pairs({k: v for k, v in named.items() if v is not None} | (params or {})),
        "user_pseudo_id": client,
        "stream_id": "11",
        **fields,
    }


def purchase(at, order, amount, currency="USD", rate=1, **more):
    amounts = {"purchase_revenue": amount, "purchase_revenue_in_usd": amount * rate if amount else 0.0}
    item = {"item_id": "sku", "quantity": 1, "price": amount, "item_revenue": amount}
    fields = {"ecommerce": {"transaction_id": order, **amounts}, "items": [item], **more}
    return event(at, "purchase", params={"currency": currency}, **fields)


def refund(at, order, amount, **more):
    amounts = {"transaction_id": order, "refund_value": amount, "refund_value_in_usd": amount}
    return event(at, "refund", ecommerce=amounts, items=[{"item_id": "sku", "quantity": 1}], **more)


def tags(source, medium, campaign=None, **more):
    manual = {"manual_source": source, "manual_medium": medium, "manual_campaign_name": campaign}
    return {"collected_traffic_source": manual | more}


def assorted():
    """Something for every model and branch."""
    google = {
        "cross_channel_campaign": {"source": "bing", "medium": "cpc", "default_channel_group": "Paid Search"}
    }
    first = event(
        "03-01 23:50",
        page="/?utm_content=a+b&utm_term=%C3%A9%26+%FF+5%&x=1&gclid=9#top",
        params={"entrances": 1, "score": 16.0, "third": 1 / 3, "ga_session_number": 1, "empty": None},
        device={"category": "mobile", "web_info": {"browser": "Safari"}},
        geo={"country": "Peru"},
        traffic_source={"source": "bing", "medium": "cpc", "name": "spring"},
        user_properties=pairs({"tier": "gold"}),
        **tags("google", "organic", "(organic)", gclid="9"),
    )
    items = [{"item_id": "a", "price": 2.5, "item_params": pairs({"size": 42})}, {"item_id": "b"}]
    return [
        first,
        first,
        event("03-02 00:05", page="/b", params={"session_engaged": "1", "engagement_time_msec": 1500}),
        purchase("03-02 00:06", "T1", 10.0, user_id="u1", items=items),
        purchase("03-02 00:07", "T1", 10.0),
        refund("03-04 09:00", "T1", 4.0, session=None),
        event("03-04 10:00", session=2, page="/b", session_traffic_source_last_click=google),
        event(
            "03-04 11:00", client="c2", user_id="u1", params={"source": "chatgpt.com", "medium": "referral"}
        ),
        purchase("03-04 12:00", "(not set)", None, client="c3", device={"category": "fridge"}),
        purchase(
            "03-04 13:00", "T2", 5.0, client=None, session=None, privacy_info={"analytics_storage": "No"}
        ),
        event("03-04 14:00", "ping", client="c4", session=None),
    ]


CUSTOM = {
    "event_params": {"score": "int", "third": "float", "it's {{ x }}": "string as odd", "entrances": "bool"},
    "user_properties": {"tier": "string"},
    "item_params": {"size": "int"},
    "strip_query_params": ["gclid", "utm_*"],
    "channel_rules": [{"channel": "AI", "source_category": "ai"}],
}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "".join(json.dumps(row) + "\n" for row in rows).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


class Site:
    """A project whose export lies in its folder `in`."""

    def __init__(self, folder, **settings):
        self.folder, self.inbox = folder, folder / "in"
        self.inbox.mkdir(parents=True, exist_ok=True)
        self.set(**settings)

    def set(self, **settings):
        self.project = Project(self.folder, settings={"ga4": settings})
        return self

    def put(self, name, rows):
        return write(self.inbox / name, rows)

    def build(self, rows=None, **options):
        if rows is not None:
            self.put("download.json", rows)
        self.result = self.project.ga4.build(self.inbox if any(self.inbox.iterdir()) else (), **options)
        return self

    def select(self, columns, table, where="TRUE"):
        rows = self.project.sql(f"SELECT {columns} FROM ga4.{table} WHERE {where} ORDER BY ALL").tuples
        return [row[0] if len(row) == 1 else row for row in rows]
