import json
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from martlet import InputError
from martlet.ga4.origins import Origin
from martlet.ga4.precedence import Part, unbeaten
from tests.ga4.export import event

_PARTS = st.builds(
    Part,
    st.builds(
        lambda *pieces: Origin.of("".join(pieces)),
        st.sampled_from(["/a/", "/b/", "/analytics_1/", "/analytics_2/"]),
        st.sampled_from(["events_20260301", "events_intraday_20260301", "download"]),
        st.sampled_from([".json", "-0.json", "-1.json"]),
    ),
    st.just(date(2026, 3, 1)),
    st.sampled_from([datetime(2026, 3, 2), datetime(2026, 3, 3)]),
    st.integers(1, 2),
    st.frozensets(st.sampled_from("12"), min_size=1),
    st.frozensets(st.sampled_from("xy"), min_size=1),
)


@given(st.lists(_PARTS, max_size=12))
def test_meeting_a_few_rivals_settles_a_day_as_meeting_all_does(parts):
    assert unbeaten(parts) == [part for part in parts if not any(rival.beats(part) for rival in parts)]


def shards(site, indent=None):
    """Each with two events, named after it."""
    for n in range(120):
        rows = [event(name=f"e{n}", client=client) for client in "ab"]
        text = "".join(json.dumps(row, indent=indent) + "\r\n" for row in rows)
        (site.inbox / f"events_20260301-{n:03}.json").write_text(text)
    return site.inbox / "events_20260301-077.json"


@pytest.mark.parametrize(("indent", "extra"), [(None, ""), (0, ""), (None, '"unread": NaN, ')])
def test_each_row_of_many_small_files_keeps_its_own_file(site, indent, extra):
    file = shards(site, indent)
    file.write_text(file.read_text().replace('"event_name"', f'{extra}"event_name"'))
    site.put("events_intraday_20260301.json", [event(name="superseded")])
    found = site.build().select("event_name, parse_filename(source_name)", "loaded_events")
    assert found == sorted([(f"e{n}", f"events_20260301-{n:03}.json") for n in range(120)] * 2)
    site.put(file.name, [event(name="again")])
    assert site.build().select("count(*), count(*) FILTER (event_name = 'again')", "events") == [(239, 1)]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"event_timestamp": ', '"event_timestamp": "soon", "was": ', "soon"),
        ('"event_name"', '"other"', "has no event_name"),
        ("}\n", "\n", "not valid JSON"),
    ],
)
def test_a_bad_file_among_many_small_ones_is_named(site, old, new, words):
    file = shards(site)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"^\S+-077\.json[:,] .*{words}"):
        site.build()
