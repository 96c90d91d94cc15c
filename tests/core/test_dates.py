import pytest

from martlet import InputError
from martlet.core.dates import window_between


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        (None, "1926-03-01", "The end date 1926-03-01 is before 1960. Check the year."),
        ("2206-03-01", None, "The start date 2206-03-01 is after 2159. Check the year."),
        ("2026-03-02", "2026-03-01", "Swap them."),
    ],
)
def test_an_empty_range_blames_only_dates_that_were_given(start, end, message):
    with pytest.raises(InputError, match=message):
        window_between(start, end)
