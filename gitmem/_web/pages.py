"""Each view: what it reads from the address, what it asks the store, and its template."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import RedirectResponse, Response

from gitmem import _effect_words as words
from gitmem._browse.browser import Browser
from gitmem._browse.records import Cursor, ScopeSummary, Selection
from gitmem._entries.gates import Gate
from gitmem._entries.weighing import with_side_effects
from gitmem._web import chart, links, rendering, usage_chart
from gitmem._web.replies import digest
from gitmem.errors import Ambiguous, GitmemError, InvalidInput, NotFound
from gitmem.records import Change

ENTRIES = 100
REVISIONS = 50
CHANGES = 100
_FILTERS = ("kind", "machine", "author", "branch", "conversation", "file", "since")
_MISTYPED = InvalidInput, NotFound, Ambiguous
_PATTERNS = ("command", "write", "needs")
_EVENTS = 20
_HITS = 20
_SESSIONS_IN_SIDEBAR = 5
_PERIODS = {
    "7 days": "7 days ago",
    "30 days": None,
    "90 days": "90 days ago",
    "A year": "1 year ago",
}


class Visit:
    def __init__(
        self, browser: Browser, path: Mapping[str, str], query: QueryParams, listing: str | None
    ) -> None:
        """`listing` is the one that the page shows already, and that is not to grow."""
        self._listing = listing
        self.browser = browser
        self.path = path
        self.query = {key: value for key, value in query.items() if value}
        self.revs = " ".join(query.getlist("rev")).split()
        self.scope = path.get("scope", "")

    @cached_property
    def token(self) -> str:
        return self.browser.token(self.scope)

    @property
    def skip(self) -> int:
        given = self.query.get("from", "")
        return int(given) if given.isascii() and given.isdigit() and len(given) < 10 else 0

    @property
    def filters(self) -> dict[str, str]:
        """What selects revisions, as it goes into an address."""
        given = {name: self.query.get(name, "").strip() for name in _FILTERS}
        return {
            name: value for name, value in {**given, "rev": " ".join(self.revs)}.items() if value
        }

    @property
    def selection(self) -> Selection:
        filters: dict[str, Any] = {k: v for k, v in self.filters.items() if k != "rev"}
        return Selection(self.revs, **filters)

    def begin(self) -> ScopeSummary:
        """The token is taken first, so that a change made during the reading is noticed."""
        place = self.browser.place(self.scope)
        self.scope = place.scope
        _ = self.token
        return place

    def inbox(self) -> dict[str, object]:
        """The values for a template that lists the inbox."""
        found = self.browser.listing(self.scope, self._listing)
        if "full" in self.query:
            found = replace(found, groups=[replace(each, folded=()) for each in found.groups])
        # Proposed gates may wait for weeks, and the page has to go on following the store.
        urgent = [each for each in found.groups if each.state != "proposed"]
        shown = [(g.title, g.rivals, _gist(g.changes), _gist(g.gone)) for g in urgent]
        return {"listing": found, "holds": digest(shown) if shown or found.more else ""}

    def page(
        self, template: str, place: ScopeSummary | None, status: int = 200, /, **values: object
    ) -> Response:
        """A template inside the frame: the sidebar, and the header of `place`."""
        browser, places = self.browser, self.browser.places()
        owner = place and (place.project or place.scope)
        project = next((p for p in places if p.scope == owner and p.kind == "project"), None)
        recent: list[ScopeSummary] = []
        sessions = 0
        if project:
            recent, sessions = browser.sessions(project.scope, 0, _SESSIONS_IN_SIDEBAR)
            if place and place.kind == "session" and place not in recent:
                recent.append(place)
        return rendering.page(
            template,
            status,
            token=self.token,
            machine=browser.machine,
            places=places,
            place=place,
            project=project,
            recent_sessions=recent,
            session_count=sessions,
            query=self.query,
            warnings=browser.take_warnings(),
            skip=self.skip,
            **values,
        )


def _gist(changes: Sequence[Change]) -> list[object]:
    """What a reader sees of them. Lines are left out, since unrelated work moves those."""
    return [
        (each.op, each.id, [e.text for e in (each.before, each.after) if e], words.fate(each))
        for each in with_side_effects(changes)
    ]


View = Callable[[Visit], Response]


def overview(visit: Visit) -> Response:
    _ = visit.token
    return visit.page("overview", None, here=visit.browser.here, **visit.inbox())


def memory(visit: Visit) -> Response:
    place, query = visit.begin(), visit.query
    start = Cursor(file=query["file"], skip=visit.skip) if "file" in query else None
    try:
        leaf = visit.browser.entries(
            place.scope, start, ENTRIES, at=query.get("at"), only=query.get("only")
        )
    except _MISTYPED as error:
        return _timeline(visit, place, Selection(), error)
    holds = digest(leaf.rev) if leaf.at else ""
    return visit.page("memory", place, leaf=leaf, size=ENTRIES, holds=holds)


def search(visit: Visit) -> Response:
    place, _ = visit.begin() if visit.scope else None, visit.token
    end = visit.skip + _HITS
    hits, gone = visit.browser.search(visit.scope, visit.query.get("q", ""), end + 1)
    return visit.page(
        "search",
        place,
        hits=hits[visit.skip : end],
        gone=gone[visit.skip : end],
        size=_HITS,
        has_more=max(len(hits), len(gone)) > end,
    )


def timeline(visit: Visit) -> Response:
    place = visit.begin()
    try:
        return _timeline(visit, place, visit.selection)
    except _MISTYPED as error:
        return _timeline(visit, place, Selection(), error)


def _timeline(
    visit: Visit, place: ScopeSummary, wanted: Selection, problem: GitmemError | None = None
) -> Response:
    """With a `problem`, it is the form that was mistyped, as it was filled in."""
    before = None if problem else visit.query.get("before")
    found = visit.browser.timeline(place.scope, REVISIONS, wanted, before)
    status = 404 if isinstance(problem, NotFound) else 400 if problem else 200
    values = {"timeline": found, "chart": chart.draw(found), "filters": visit.filters}
    return visit.page("timeline", place, status, problem=problem, **values)


def selection(visit: Visit) -> Response:
    place, wanted = visit.begin(), visit.selection
    try:
        if not wanted.revs and not wanted.filters:
            raise InvalidInput("no revision is selected", "tick some in the timeline, or filter it")
        found = visit.browser.selected(place.scope, wanted)
    except _MISTYPED as error:
        return _timeline(visit, place, Selection(), error)
    values = {"selected": found, "filters": visit.filters, "holds": digest(found.revisions)}
    return visit.page("selection", place, size=CHANGES, **values)


def revision(visit: Visit) -> Response:
    place = visit.begin()
    review = visit.browser.revision(place.scope, visit.path["rev"])
    return visit.page("revision", place, review=review, size=CHANGES)


def life(visit: Visit) -> Response:
    place = visit.begin()
    found = visit.browser.life(place.scope, visit.path["id"], visit.skip, _EVENTS)
    sharing = visit.browser.sharing(place.scope, found.id)
    holds = found.unaccepted.key if found.unaccepted else ""
    return visit.page("life", place, life=found, size=_EVENTS, sharing=sharing, holds=holds)


def inbox(visit: Visit) -> Response:
    place = visit.begin()
    return visit.page("inbox", place, inbox=visit.browser.inbox(place.scope, 10), **visit.inbox())


def gates(visit: Visit) -> Response:
    place = visit.begin()
    found, base = visit.browser.gates(place.scope)
    return visit.page("gates", place, gates=found, base=base)


def gate(visit: Visit) -> Response:
    """A form that is replayed. Until something is typed, it has the rule's own or proposed gate."""
    place, shown, problem = visit.begin(), None, None
    entry = visit.browser.entry(place.scope, visit.path["id"])
    command, write, needs = (_lines(visit.query.get(name, "")) for name in _PATTERNS)
    gate = Gate(command, write, needs, "ask" in visit.query)
    try:
        shown = visit.browser.replayed(place.scope, entry.id, gate)
        gate = Gate(shown.gate.commands, shown.gate.writes, shown.gate.needs, shown.gate.ask)
    except InvalidInput as error:
        problem = error if visit.query or entry.gate else None
    typed = dict(zip((*_PATTERNS, "ask"), gate, strict=True))
    values = {"entry": entry, "shown": shown, "problem": problem, "typed": typed}
    return visit.page("gate", place, 400 if problem else 200, **values)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(str.strip, text.splitlines()))


def sessions(visit: Visit) -> Response:
    place = visit.begin()
    found, _ = visit.browser.sessions(place.scope, visit.skip, REVISIONS)
    return visit.page("sessions", place, sessions=found, size=REVISIONS)


def usage(visit: Visit) -> Response:
    """After a time that is mistyped, it shows the usual period."""
    browser, since, problem = visit.browser, visit.query.get("since"), None
    _ = visit.token
    try:
        found, days = browser.usage(since)
    except InvalidInput as error:
        since, problem = None, error
        found, days = browser.usage(since)
    first = datetime.fromisoformat(found.since).date()
    return visit.page(
        "usage",
        None,
        400 if problem else 200,
        usage=found,
        chart=usage_chart.draw(days, first, date.today()),
        since=since,
        periods=_PERIODS,
        problem=problem,
        here=browser.here,
        session_days=browser.setting("gc.session_days"),
    )


def run(visit: Visit) -> Response:
    found, base = visit.browser.run(visit.path["run"])
    if found.rev and found.status == "applied":
        return RedirectResponse(links.revision(found.scope, found.rev), 303)
    visit.scope = found.scope
    holds = digest(_gist(found.changes)) if found.status == "held" else ""
    return visit.page("run", visit.begin(), run=found, base=base, holds=holds)


def nowhere(visit: Visit) -> Response:
    raise NotFound("there is no such page", "pick a scope from the list")


def problem(visit: Visit, error: GitmemError, status: int) -> Response:
    try:
        place = visit.begin() if visit.scope else None
    except GitmemError:
        visit.scope, place = "", None
    return visit.page("problem", place, status, problem=error)
