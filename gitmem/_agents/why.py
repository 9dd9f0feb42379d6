"""Answers "why did my agent not get this note?", from the same code that gives notes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from gitmem import _agents, _search, _store
from gitmem._agents.inert import inert
from gitmem._agents.preview import Preview
from gitmem._agents.recall import Call, calls
from gitmem._agents.recalled import MOST_BYTES, MOST_PASSAGES, Recalled
from gitmem._clients.client import Client
from gitmem._entries import lifetimes
from gitmem._home.scope import Scope
from gitmem._search.corpus import Corpus
from gitmem._search.evidence import ENOUGH, Score
from gitmem._short import short_id
from gitmem._view.contents import Contents
from gitmem._view.view import Reason
from gitmem._workspace import Workspace
from gitmem.errors import NotFound
from gitmem.records import Entry, Explanation, Injection

if TYPE_CHECKING:
    from tantivy import Searcher

_MOST_LISTED = 8
_UNACCEPTED = (
    "It is not given, because it is a teammate's and you have not accepted it. "
    "`gitmem review` shows what waits."
)


class _Asked(NamedTuple):
    scope: Scope
    entry: Entry

    @property
    def key(self) -> tuple[str, str]:
        return self.scope.name, self.entry.id

    def answer(
        self, given: Injection, is_given: bool, reason: str, score: float | None = None
    ) -> Injection:
        id, scope = self.entry.id, self.scope.name
        why = Explanation(id=id, scope=scope, is_given=is_given, reason=reason, score=score)
        return replace(given, why=why)


def at_start(workspace: Workspace, client: Client, budget: int | None, id: str) -> Injection:
    asked = _find(workspace, id)
    start = _agents.injection.inject(workspace, budget, client)
    if not asked.scope.kind.agents_read:
        return asked.answer(start.record, False, _UNACCEPTED)
    explain = _agents.why_at_start.explain
    is_given, reason = explain(workspace, start, client, asked.scope, asked.entry.id)
    return asked.answer(start.record, is_given, reason)


def at_moment(workspace: Workspace, preview: Preview, id: str) -> Injection:
    visited = [scope for visit in preview.visits for scope in visit.scopes]
    asked, recalled, given = _find(workspace, id, visited), preview.own, preview.injection()
    elsewhere = given.text.removeprefix(recalled.injection().text)
    if asked.scope in visited and inert(asked.entry.text.partition("\n")[0]) in elsewhere:
        return asked.answer(given, True, "It is given with the other project that is touched.")
    if asked.scope in visited and asked.scope not in preview.among:
        flag = workspace.flag(workspace.project_of(asked.scope))
        return asked.answer(given, False, f"It is not given. Ask its own project why, with{flag}.")
    if obstacle := _obstacle(asked, preview):
        return asked.answer(given, False, obstacle)
    fits, call, score = _best(workspace, preview, asked)
    is_given = asked.key in recalled.shown
    if score and not is_given:
        # A lead-in comes with each item of its list.
        passage = score.passage
        is_lead = asked.entry.id not in passage.ids
        is_given = is_lead and any((passage.scope, id) in recalled.shown for id in passage.ids)
    is_called_for = fits or bool(score and score.suffices)
    lines = [_verdict(asked, recalled, is_given, is_called_for)]
    if globs := ", ".join(asked.entry.paths):
        lines.append(f"It applies to {globs}, which {'fits' if fits else 'no file here fits'}.")
    if call and score:
        lines += _scored(call, score)
    elif not fits:
        lines.append(_unnamed(preview))
    if not (is_given or is_called_for):
        lines.append(_remedy(workspace, asked, preview))
    return asked.answer(given, is_given, "\n".join(lines), score and round(score.total, 2))


def _find(workspace: Workspace, id: str, others: Sequence[Scope] = ()) -> _Asked:
    """In any scope that the agent reads, or among what the team offers."""
    team = workspace.team
    for scope in (*workspace.agent_scopes(), *others, *([team] if team else [])):
        if scope.exists():
            with workspace.reading(scope) as history:
                try:
                    node = _store.lookup.find(history.state(), id, workspace.name_of(scope))
                except NotFound:
                    continue
                # What an entry means depends on the rest of its file.
                whole = history.state().file_tree(node.path).by_id[node.id]
                return _Asked(scope, whole.record(scope.name))
    raise NotFound(
        f'no entry "{_store.lookup.prefix_of(id)}" in the memory that agents read here',
        "`gitmem search` shows the ids; `gitmem blame ID` finds a removed entry",
    )


def _obstacle(asked: _Asked, preview: Preview) -> str | None:
    """What keeps it from every prompt, file and command."""
    entry = asked.entry
    if not asked.scope.kind.agents_read:
        return _UNACCEPTED
    if preview.switched_off:
        cause = f"the setting {preview.switched_off} is false"
    elif not asked.scope.kind.is_lasting:
        cause = "a session's notes come only at that session's start"
    elif lapsed := Contents(asked.scope).refresh().lapsed.get(entry.id):
        cause = lapsed
    elif entry.out_of_force:
        cause = f"it is not in force: {entry.out_of_force}"
    elif entry.on_request and not entry.pinned:
        cause = Reason.ON_REQUEST.value
    else:
        return None
    return f"It is not given, because {cause}."


def _best(
    workspace: Workspace, preview: Preview, asked: _Asked
) -> tuple[bool, Call | None, Score | None]:
    """Whether its globs fit, and the call for which its passage scores most, with that score."""
    paths = preview.moment.paths(preview.root)

    def read(searcher: Searcher, names: list[str]) -> tuple[bool, Call | None, Score | None]:
        corpus = Corpus(searcher, names, lifetimes.today(), is_unasked=True)
        passage = corpus.holding(asked.scope.name, asked.entry.file, asked.entry.id)
        if not passage:
            return False, None, None
        fits = bool(_search.globs.for_paths(corpus, paths, lambda each: each.key == passage.key))
        scored = [
            (call, score)
            for call in calls(workspace.home, corpus, preview.moment, paths, [passage])
            for score in call.scores
            if score.passage.key == passage.key
        ]
        call, score = max(scored, key=lambda each: each[1].total, default=(None, None))
        return fits, call, score

    return _search.index.read(workspace.home, preview.among, read)


def _verdict(asked: _Asked, recalled: Recalled, is_given: bool, is_called_for: bool) -> str:
    if is_given:
        return "It is given, unless the conversation has it already."
    if reason := recalled.withheld.get(asked.key):
        return f"It is not given, because {reason.value}."
    if not is_called_for:
        return "It is not given, because too little speaks for it."
    before = ", ".join(short_id(id) for _, id in recalled.shown[:_MOST_LISTED])
    limit = f"{MOST_PASSAGES} passages and {MOST_BYTES:,} bytes"
    return f"It is not given, because at most {limit} come at a time. These came first: {before}."


def _scored(call: Call, score: Score) -> list[str]:
    words = ", ".join(f'"{word}"' for word in dict.fromkeys(score.shared[:_MOST_LISTED]))
    if call.name:
        shared, fit = f"naming {words}, by how few notes do", f"how much it is about the {call.how}"
    else:
        shared = f"sharing {words}" if words else "sharing no word with the prompt"
        fit = "how much of a cue, and of the prompt, that is"
    parts = [(score.words, shared), (score.fit, fit)]
    if score.meaning:
        parts.append((score.meaning, "how near it is in meaning"))
    if score.chance:
        parts.append((-score.chance, "chance matches in a memory of this size"))
    heading = f"It scores {score.total:.2f}, and needs {ENOUGH:.2f}:"
    return [heading, *(f"  {points:+.2f} for {what}" for points, what in parts)]


def _unnamed(preview: Preview) -> str:
    moment = preview.moment
    if moment.prompt:
        return "It says nothing by itself, or stands for the file that it points to."
    if moment.files and not moment.paths(preview.root):
        return "The file is outside this project."
    if not moment:
        return "There is nothing to look up: a command that only looks around calls for no note."
    return f"It does not name the {'command' if moment.commands else 'file'}."


def _remedy(workspace: Workspace, asked: _Asked, preview: Preview) -> str:
    edit = f"gitmem edit {short_id(asked.entry.id)}"
    flag = _search.reading.Marks(workspace).of(asked.scope).flag()
    if preview.moment.files and not preview.moment.prompt:
        return f"To tie it to files, use `{edit} --paths GLOBS{flag}`."
    now = f' Its cues are now "{asked.entry.when}".' if asked.entry.when else ""
    return f"To say when it is needed, use `{edit} --when CUES{flag}`.{now}"
