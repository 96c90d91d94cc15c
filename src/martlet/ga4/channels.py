"""Google's default channel group as rules, and the sources of each category."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from martlet.core.errors import SettingsError
from martlet.core.types import Typed
from martlet.ga4.settings import Category, ChannelRule
from martlet.warehouse.shapes import fold

_PAID = ".*cp.*|ppc|retargeting|paid.*"
_SHOP = ".*(([^a-df-z]|^)shop|shopping).*"
_EMAIL = "e[-_ ]?mail"

# The first match wins. A missing value is matched as ''.
DEFAULT_RULES = (
    ChannelRule("Direct", source=r"\(direct\)|", medium=r"\(none\)|\(not set\)|", campaign=r"(\(.*\))?"),
    ChannelRule("Direct", source=r"\(direct\)", medium=r"\(none\)|\(not set\)"),
    ChannelRule("Cross-network", campaign=".*cross-network.*"),
    ChannelRule("Paid Shopping", source_category="shopping", medium=_PAID),
    ChannelRule("Paid Shopping", campaign=_SHOP, medium=_PAID),
    ChannelRule("Paid Search", source_category="search", medium=_PAID),
    ChannelRule("Paid Social", source_category="social", medium=_PAID),
    ChannelRule("Paid Video", source_category="video", medium=_PAID),
    ChannelRule("Display", medium="display|banner|expandable|interstitial|cpm"),
    ChannelRule("Paid Other", medium=_PAID),
    ChannelRule("Organic Shopping", source_category="shopping"),
    ChannelRule("Organic Shopping", campaign=_SHOP),
    ChannelRule("Organic Social", source_category="social"),
    ChannelRule("Organic Social", medium="social|social[- ](network|media)|sm"),
    ChannelRule("Organic Video", source_category="video"),
    ChannelRule("Organic Video", medium=".*video.*"),
    ChannelRule("Organic Search", source_category="search"),
    ChannelRule("Organic Search", medium="organic"),
    ChannelRule("AI Assistant", medium="ai-assistant"),
    ChannelRule("Referral", medium="referral|app|link"),
    ChannelRule("Email", source=_EMAIL),
    ChannelRule("Email", medium=_EMAIL),
    ChannelRule("Affiliates", medium="affiliate"),
    ChannelRule("Audio", medium="audio"),
    ChannelRule("SMS", source="sms"),
    ChannelRule("SMS", medium="sms"),
    ChannelRule("Mobile Push Notifications", medium=".*push|.*(mobile|notification).*"),
    ChannelRule("Mobile Push Notifications", source="firebase"),
)

# A word is a brand: itself, or any host under it. A name with a dot is that host, or any under it.
# A name after = is only itself, or its front page in any country: mail.google.com is no search.
_SOURCES: dict[Category, str] = {
    "search": """=google =yahoo =yandex =baidu =naver =daum =aol =ask =seznam =rambler =sogou =so.com =360.cn
        bing duckduckgo ecosia qwant startpage dogpile lycos =msn search.yahoo.com search.yahoo.co.jp
        search.brave.com search.aol.com search.naver.com search.google.com news.google.com lens.google.com
        play.google.com =google-play go.mail.ru kagi.com""",
    "social": """facebook =fb fb.me instagram =ig =messenger messenger.com twitter t.co x.com linkedin lnkd.in
        pinterest reddit tiktok snapchat whatsapp threads.net threads.com bsky.app tumblr quora =vk vk.com
        ok.ru weibo wechat line.me discord.com nextdoor meetup yelp tripadvisor glassdoor goodreads flickr
        =blogger =blogspot =wordpress medium.com stackoverflow stackexchange news.ycombinator.com xing
        zalo douban getpocket.com disqus deviantart livejournal blog.naver.com cafe.naver.com
        groups.google.com sites.google.com""",
    "video": """youtube youtu.be vimeo twitch dailymotion netflix hulu disneyplus =ted wistia youku iqiyi
        crackle curiositystream""",
    "shopping": """=amazon =ebay etsy alibaba aliexpress walmart =shopify =mercadolibre shopzilla =stripe
        checkout.stripe.com shop.app =google+shopping =igshopping shopping.yahoo.com shopping.yahoo.co.jp
        shopping.naver.com""",
    "ai": """chatgpt openai.com perplexity claude.ai gemini.google.com =gemini copilot.microsoft.com =copilot
        copilot.com deepseek grok.com meta.ai chat.mistral.ai you.com poe.com phind.com""",
}
_COUNTRY = r"(?:\.(?:com?|net|org))?(?:\.[a-z]{2})?"


def channel_rules(custom: Sequence[ChannelRule]) -> Typed:
    def whole(pattern: str | None) -> str | None:
        if pattern is None:
            return None
        try:
            re.compile(pattern)
            if re.search(r"\(\?<?[=!]|(?<!\\)\\[1-9]", pattern):
                raise re.error("BigQuery has no look-around or back references")
        except re.error as error:
            raise SettingsError(
                f'"ga4.channel_rules": "{pattern}" is no regular expression ({error}).'
            ) from None
        return f"(?is)^(?:{pattern})$"

    return Typed(
        "ARRAY<STRUCT<place INT64, channel STRING, source_category STRING, source STRING, medium STRING, "
        "campaign STRING>>",
        [
            {"place": place, "channel": rule.channel, "source_category": rule.source_category}
            | {part: whole(getattr(rule, part)) for part in ("source", "medium", "campaign")}
            for place, rule in enumerate((*custom, *DEFAULT_RULES))
        ],
    )


def source_patterns(listing: Path | None) -> dict[str, str]:
    """A regular expression for each category. Those that the file has take the place of the built-in ones."""
    listed = _read_listing(listing) if listing else {}
    return {
        f"{category}_sources": _any_of(
            map(re.escape, listed[category])
            if category in listed
            else map(_pattern, _SOURCES[category].split())
        )
        for category in get_args(Category)
    }


def _any_of(patterns: Iterable[str]) -> str:
    return f"^(?:{'|'.join(patterns)})$"


def _pattern(name: str) -> str:
    plain = re.escape(name.removeprefix("=").replace("+", " "))
    before = r"(?:(?:www|m)\.)?" if name.startswith("=") else r"(?:[\w-]+\.)*"
    return before + plain + ("" if "." in name else _COUNTRY)


def _read_listing(path: Path) -> dict[str, list[str]]:
    where = f'{path} ("ga4.source_categories")'
    try:
        lines = path.read_text("utf-8-sig").lower().splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise SettingsError(f"{where}: cannot be read ({error}). Give a CSV file in UTF-8.") from None
    listed: dict[str, list[str]] = {}
    source_at, category_at = 0, 1
    for number, line in enumerate(lines, 1):
        cells = dict(enumerate(cell.strip(' "') for cell in re.split("[,;\t|]", line)))
        source, category = cells.get(source_at), cells.get(category_at, "").removeprefix("source_category_")
        if source and category in _SOURCES:
            listed.setdefault(category, []).append(source)
        elif listed and any(cells.values()):
            raise SettingsError(f"{where}, line {number}: write a source, then one of {', '.join(_SOURCES)}.")
        elif not listed:
            titles = {fold(cell).replace("sourcecategory", "category"): at for at, cell in cells.items()}
            if {"source", "category"} <= titles.keys():
                source_at, category_at = titles["source"], titles["category"]
    if not listed:
        raise SettingsError(f"{where}: lists no source. Write lines such as bing,SOURCE_CATEGORY_SEARCH.")
    return listed
