"""GA4's channels, pages and funnel, by day."""

from collections.abc import Sequence

from martlet.core.rows import Rows
from martlet.ga4.funnel import funnel
from martlet.report.reader import Reader, Section

SHOP_STEPS = ("view_item", "add_to_cart", "begin_checkout", "purchase")
_PAGES = """
SELECT *, CONCAT(COALESCE(hostname, ''), page_path) AS name
FROM pages_daily
WHERE event_date BETWEEN @start_date AND @end_date"""
_MEASURES = {"views": "SUM(page_views)", "entrances": "SUM(entrances)", "seconds": "SUM(engagement_seconds)"}


def read(ga4: Reader, key_events: Sequence[str]) -> Section:
    if not (ga4.has("channels_daily") and (channels := ga4.read("channel_days"))):
        return {}
    return {
        "channels": channels,
        "pages": ga4.by_day(_PAGES, "event_date", _MEASURES, len(set(channels.column("day")))),
        "funnel": _funnel(ga4, key_events),
    }


def _funnel(ga4: Reader, key_events: Sequence[str]) -> Rows:
    """Of sessions, by their first day: unlike users, those add up over any range of days."""
    seen = ga4.read("event_names").column("event_name")
    steps = [name for name in SHOP_STEPS if name in seen]
    if len(steps) < 2:
        visits = [name for name in ("page_view", "screen_view") if name in seen]
        steps = visits[:1] + [name for name in key_events if name in seen][:1]
    rows = (
        ga4.warehouse.rows(funnel(ga4.mart, steps, "session_date", "session", ga4.window))
        if steps[1:]
        else ()
    )
    # A session that began before the first day is not among the report's sessions.
    days = (row | {"day": row["session_date"]} for row in rows if row["session_date"] >= ga4.window.start)
    return Rows.of(("day", "step", "event_name", "sessions"), days)
