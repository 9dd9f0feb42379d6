"""The templates, and the functions they may call. Whatever they print is escaped."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import cache
from hashlib import sha256
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from gitmem import _effect_words, _format, _gate_words, _usage_words
from gitmem._entries import weighing
from gitmem._format import ago, count
from gitmem._short import short_id, short_rev
from gitmem._web import document, links, prose
from gitmem._web.replies import published, sentence
from gitmem.records import Blame, Incoming


def page(template: str, status: int, /, **values: object) -> HTMLResponse:
    html = _environment().get_template(f"{template}.html").render(values)
    return HTMLResponse(html.encode("utf-8", "replace"), status)


def prepare() -> None:
    for name in _environment().list_templates():
        _environment().get_template(name)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("gitmem._web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: prose.visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    assets = sorted(Path(__file__).with_name("static").iterdir())
    environment.globals.update(
        links=links,
        url=links.of,
        count=_count,
        short_id=short_id,
        short_rev=short_rev,
        compare=_format.compare,
        distinct=_format.distinct,
        words=_effect_words,
        gate_words=_gate_words,
        usage_words=_usage_words,
        is_alike=document.is_alike,
        weighing=weighing,
        version=sha256(b"".join(each.read_bytes() for each in assets)).hexdigest()[:8],
    )
    environment.filters.update(
        prose=prose.render,
        passage=prose.passage,
        subject=_format.subject,
        tally=_format.tally,
        makers=_format.makers,
        who=_format.who,
        said=_said,
        sentence_case=lambda text: text[:1].upper() + text[1:],
        published=published,
        versions=_versions,
        usual_origin=document.usual_origin,
        under_headings=document.under_headings,
        by_place=lambda rows: _runs(rows, lambda told: (told.entry.file, told.entry.section)),
        ago=_ago,
        runs=lambda items, name: _runs(items, attrgetter(name)),
        by_day=lambda revisions: _runs(revisions, lambda each: _day(each.time)),
        clock=lambda time: f"{_local(time):%H:%M}",
        moment=lambda time: f"{_local(time):%a %d %b %Y, %H:%M}",
        number="{:,}".format,
        exact=json.dumps,
    )
    return environment


def _runs(items: Iterable[Any], key: Callable[[Any], object]) -> list[tuple[object, list[Any]]]:
    """Jinja's own `groupby` sorts first."""
    return [(value, list(alike)) for value, alike in groupby(items, key)]


def _versions(together: Sequence[Incoming]) -> list[Blame]:
    """The rivals that these changes bring."""
    coming = ((each.change.after, each.revision) for each in together)
    rivals = [
        Blame(entry=entry, revision=made) for entry, made in coming if entry and entry.conflict
    ]
    return rivals if rivals[1:] else []


def _count(number: int, noun: str) -> str:
    return f"{number:,} {count(number, noun).partition(' ')[2]}"


def _said(text: str) -> Markup:
    """An error or a note, with its commands set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(sentence(text)))))


def _local(time: str) -> datetime:
    try:
        return datetime.fromisoformat(time).astimezone()
    except (ValueError, OverflowError, OSError):
        # A remote's clock can say anything.
        return datetime.fromtimestamp(86400).astimezone()


def _ago(time: str) -> str:
    return ago(_local(time).isoformat())


def _day(time: str) -> str:
    then = _local(time).date()
    near = {0: "Today", 1: "Yesterday"}.get((date.today() - then).days)
    return near or f"{then:%A} {then.day} {then:%B %Y}"
