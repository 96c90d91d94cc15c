"""The made-up shop's GA4 export: visitors who browse, come back, sign in and buy."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, NamedTuple

from martlet.demo.company import CALENDAR
from martlet.demo.entries import write_log

SETTINGS = """
ga4:
  sources: [ga4]
  key_events: [purchase, sign_up]
  strip_query_params: [utm_*, gclid]
  event_params:
    search_term: string
  user_properties:
    membership: string
  item_params:
    colour: string
  channel_rules:
    - {channel: AI Assistant, source_category: ai}
  # The made-up days are fixed, so they are never fresh.
  freshness_warn_hours: 0
  freshness_error_hours: 0
"""

Event = dict[str, Any]
_HOST = "shop.example.com"


class _Source(NamedTuple):
    source: str
    medium: str
    campaign: str
    channel: str
    share: int
    # How much likelier than usual its visitors are to fill a cart.
    intent: float


_DIRECT = _Source("(direct)", "(none)", "(direct)", "Direct", 22, 1.1)
_SOURCES = (
    _DIRECT,
    _Source("google", "organic", "(organic)", "Organic Search", 30, 1.0),
    _Source("bing", "organic", "(organic)", "Organic Search", 3, 1.0),
    _Source("google", "cpc", "autumn_boots", "Paid Search", 14, 1.4),
    _Source("instagram", "paid_social", "trail_stories", "Paid Social", 9, 0.5),
    _Source("reddit.com", "referral", "(referral)", "Organic Social", 5, 0.6),
    _Source("youtube.com", "referral", "(referral)", "Organic Video", 3, 0.6),
    _Source("newsletter", "email", "weekly_picks", "Email", 7, 1.8),
    _Source("trails.example.org", "referral", "(referral)", "Referral", 4, 0.9),
    _Source("chatgpt.com", "referral", "(referral)", "Referral", 3, 1.3),
)
_PRODUCTS = (
    ("Trail boots", "Footwear", 139.0),
    ("Rain jacket", "Clothing", 119.0),
    ("Day pack", "Packs", 69.0),
    ("Wool socks", "Footwear", 16.0),
    ("Fleece", "Clothing", 59.0),
    ("Head torch", "Camping", 34.0),
    ("Steel flask", "Camping", 24.0),
    ("Two-person tent", "Camping", 289.0),
)
_PLACES = (
    *[("Americas", "United States", city) for city in ("New York", "Denver", "Seattle", "Austin")],
    ("Americas", "Canada", "Toronto"),
    *[("Europe", "United Kingdom", city) for city in ("London", "Leeds")],
    ("Europe", "Germany", "Berlin"),
    ("Oceania", "Australia", "Sydney"),
)
_DEVICES = (
    *[("mobile", "iOS", "Safari")] * 6,
    *[("mobile", "Android", "Chrome")] * 5,
    *[("desktop", "Windows", "Chrome")] * 4,
    *[("desktop", "Macintosh", "Safari")] * 2,
    ("desktop", "Windows", "Edge"),
    ("tablet", "iOS", "Safari"),
)
_ENTRANCES = (
    "/",
    "/",
    "/",
    "/collections/new",
    "/collections/sale",
    "/blog/winter-layers",
    "/blog/boot-care",
)


def write_ga4(folder: Path) -> None:
    """A file a day, the last of them still an intraday table."""
    shop = Shop(random.Random(4))
    for number, day in enumerate(CALENDAR):
        sale = 2.2 if day >= date(2026, 11, 27) else 1
        visits = round((42 + number / 4) * (1.25 if day.weekday() >= 5 else 1) * sale)
        table = f"events_{'intraday_' if day == CALENDAR[-1] else ''}{day:%Y%m%d}"
        write_log(folder / "ga4" / "analytics_314159265" / f"{table}.jsonl.gz", list(shop.day(day, visits)))


def _pairs(**values: str | int | float) -> list[Event]:
    slots = {str: "string_value", int: "int_value", float: "double_value"}
    return [
        {"key": key, "value": {slots[type(value)]: str(value) if isinstance(value, int) else value}}
        for key, value in values.items()
    ]


@dataclass
class _Visitor:
    """`fields` are those that each of the visitor's events carries."""

    fields: Event
    visits: int = 0
    credited: _Source = _DIRECT


class Shop:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._visitors: list[_Visitor] = []

    def day(self, day: date, visits: int) -> Iterator[Event]:
        chance = self._chance
        midnight = int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())
        for start in sorted(chance.randrange(midnight, midnight + 85_000) for _ in range(visits)):
            source = chance.choices(_SOURCES, [source.share for source in _SOURCES])[0]
            if not self._visitors or chance.random() > (0.6 if source is _DIRECT else 0.25):
                self._visitors.append(visitor := self._newcomer(source, start))
            else:
                visitor = self._visitors[-1 - int(len(self._visitors) * chance.random() ** 3)]
            yield from _Visit(chance, visitor, source, f"{day:%Y%m%d}", start).browse()

    def _newcomer(self, source: _Source, start: int) -> _Visitor:
        category, system, browser = self._chance.choice(_DEVICES)
        continent, country, city = self._chance.choice(_PLACES)
        return _Visitor(
            {
                "user_pseudo_id": f"{self._chance.getrandbits(31)}.{start}",
                "user_first_touch_timestamp": f"{start}000000",
                "privacy_info": {"analytics_storage": "Yes", "ads_storage": "Yes"},
                "device": {
                    "category": category,
                    "operating_system": system,
                    "language": "de-de" if country == "Germany" else "en-us",
                    "web_info": {"browser": browser, "hostname": _HOST},
                },
                "geo": {"continent": continent, "country": country, "city": city},
                "traffic_source": {"source": source.source, "medium": source.medium, "name": source.campaign},
                "stream_id": "2718281828",
                "platform": "WEB",
            }
        )


class _Visit:
    def __init__(
        self, chance: random.Random, visitor: _Visitor, source: _Source, day: str, start: int
    ) -> None:
        self._chance, self._visitor, self._source, self._day = chance, visitor, source, day
        self._micros = start * 10**6 + chance.randrange(10**6)
        self._events: list[Event] = []
        self._page: list[Event] = []
        visitor.visits += 1
        if source is not _DIRECT:
            visitor.credited = source
        self._session = _pairs(ga_session_id=start, ga_session_number=visitor.visits)
        credited = visitor.credited
        self._attribution = {
            "cross_channel_campaign": {
                "source": credited.source,
                "medium": credited.medium,
                "campaign_name": credited.campaign,
                "default_channel_group": credited.channel,
            }
        }

    def browse(self) -> list[Event]:
        chance = self._chance
        self._land()
        if chance.random() < 0.36:
            return self._events
        self._add("scroll", percent_scrolled=90)
        if chance.random() < 0.15:
            self._view("/search")
            self._add(
                "view_search_results", search_term=chance.choice(("boots", "tent", "waterproof", "gift"))
            )
        cart = []
        for _ in range(chance.choice((0, 1, 1, 1, 2, 3))):
            item = self._item()
            self._view("/products/" + item["item_name"].lower().replace(" ", "-"))
            self._add("view_item")["items"] = [item]
            if chance.random() < 0.24 * self._source.intent:
                self._add("add_to_cart")["items"] = [item]
                cart.append(item)
        if cart and chance.random() < 0.62:
            self._check_out(cart)
        self._add("user_engagement")
        return self._events

    def _land(self) -> None:
        source, query = self._source, ""
        tags = {"manual_source": source.source, "manual_medium": source.medium}
        tags["manual_campaign_name"] = source.campaign
        if source.medium == "cpc":
            # As Google exports an ad click.
            tags |= {"manual_medium": "organic", "manual_campaign_name": "(organic)"}
            tags["gclid"] = f"{self._chance.getrandbits(64):x}"
            query = f"?gclid={tags['gclid']}"
        elif not source.campaign.startswith("("):
            query = f"?utm_source={source.source}&utm_medium={source.medium}&utm_campaign={source.campaign}"
        self._page = _pairs(page_location=f"https://{_HOST}{self._chance.choice(_ENTRANCES)}{query}")
        for name in ("first_visit", "session_start", "page_view")[self._visitor.visits > 1 :]:
            event = self._add(name, landing=True, **({"entrances": 1} if name == "page_view" else {}))
            if source is not _DIRECT:
                event["collected_traffic_source"] = tags

    def _check_out(self, cart: list[Event]) -> None:
        chance, fields = self._chance, self._visitor.fields
        self._view("/checkout")
        self._add("begin_checkout")["items"] = cart
        if chance.random() > (0.48 if fields["device"]["category"] == "mobile" else 0.72):
            return
        if "user_id" not in fields and chance.random() < 0.6:
            fields["user_id"] = f"customer-{chance.getrandbits(24)}"
            fields["user_properties"] = _pairs(membership=chance.choice(("basic", "basic", "summit")))
            self._add("sign_up")
        total, order = sum(item["price"] for item in cart), f"T{chance.getrandbits(32)}"
        sold = [item | {"item_revenue": item["price"], "item_revenue_in_usd": item["price"]} for item in cart]
        amounts = {"purchase_revenue": total, "purchase_revenue_in_usd": total}
        # A reloaded receipt sends the purchase again.
        for _ in range(2 if chance.random() < 0.06 else 1):
            self._view("/checkout/thanks")
            self._add("purchase", currency="USD", value=total).update(
                items=sold, ecommerce={"transaction_id": order, "total_item_quantity": len(cart), **amounts}
            )
        if chance.random() < 0.05:
            price = cart[0]["price"]
            self._add("refund", currency="USD").update(
                items=[cart[0] | {"item_refund": price, "item_refund_in_usd": price}],
                ecommerce={"transaction_id": order, "refund_value": price, "refund_value_in_usd": price},
            )

    def _item(self) -> Event:
        number = int(len(_PRODUCTS) * self._chance.random() ** 1.5)
        name, category, price = _PRODUCTS[number]
        return {
            "item_id": f"SKU-{101 + number}",
            "item_name": name,
            "item_category": category,
            "price": price,
            "price_in_usd": price,
            "quantity": "1",
            "item_params": _pairs(colour=self._chance.choice(("moss", "slate", "rust"))),
        }

    def _view(self, path: str) -> None:
        self._page = _pairs(page_location=f"https://{_HOST}{path}")
        self._add("page_view")

    def _add(self, name: str, landing: object = False, **params: str | int | float) -> Event:
        if not landing:
            waited = self._chance.randrange(1_000, 30_000)
            self._micros += waited * 1000
            params["engagement_time_msec"] = waited
        event = {
            "event_date": self._day,
            "event_timestamp": str(self._micros),
            "event_name": name,
            "event_params": self._page
            + self._session
            + _pairs(session_engaged="0" if landing else "1", **params),
            **self._visitor.fields,
            "batch_event_index": str(len(self._events)),
            "session_traffic_source_last_click": self._attribution,
        }
        self._events.append(event)
        return event
