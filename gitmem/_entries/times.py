"""Times and dates as people type them."""

import re
from datetime import datetime, timedelta

from gitmem.errors import InvalidInput

_UNITS = {
    "second": 1, "sec": 1, "s": 1, "minute": 60, "min": 60, "m": 60, "hour": 3600, "h": 3600,
    "day": 86400, "d": 86400, "week": 604800, "w": 604800, "month": 2592000, "year": 31536000,
}  # fmt: skip
_SPAN = re.compile(rf"(?:in )?(\d{{1,6}}|an?|last|next) ?({'|'.join(_UNITS)})s?( ago)?")
_DAY = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}

EXAMPLES = '2026-12-01, "2026-12-01 14:30", yesterday or "3 days ago"'


def required(text: str) -> datetime:
    if moment := parse(text):
        return moment
    raise InvalidInput(f'"{text[:80]}" is not a time', f"use {EXAMPLES}")


def parse(text: str, *, end_of_day: bool = False, future: bool = False) -> datetime | None:
    """A moment in local time, or None. `future` reads a bare "3 days" as from now."""
    now = datetime.now()
    words = " ".join(text.lower().split())
    try:
        if words == "now":
            return now.astimezone()
        if span := _SPAN.fullmatch(words.replace(".", " ")):
            seconds = (int(span[1]) if span[1].isdigit() else 1) * _UNITS[span[2]]
            past = span[3] or span[1] == "last" or not (future or words.startswith(("in ", "next")))
            return (now + timedelta(seconds=-seconds if past else seconds)).astimezone()
        if words in _NAMED_DAYS:
            day = datetime(now.year, now.month, now.day) + timedelta(days=_NAMED_DAYS[words])
        elif date := _DAY.fullmatch(words):
            day = datetime(int(date[1]), int(date[2]), int(date[3]))
        else:
            return datetime.fromisoformat(words.upper()).astimezone() if _DAY.match(words) else None
        return (day + timedelta(seconds=86399 if end_of_day else 0)).astimezone()
    except (ValueError, OverflowError, OSError):
        return None
