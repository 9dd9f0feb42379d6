"""What a hook tells the agent, and the record of that."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

import gitmem
from gitmem import _agents, _clients, _projects
from gitmem._agents import instructions
from gitmem._agents.hook import LOCK_TIMEOUT, Hook
from gitmem._clients.client import Situation
from gitmem._home import conversations, given
from gitmem._home.scope import Scope
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from gitmem._agents.recall import Found, Moment, Reader
    from gitmem._agents.visits import Visit
    from gitmem._gates.rules import Rule
    from gitmem._workspace import Workspace
    from gitmem.records import GivenKind

_REMINDER = (
    "<gitmem-reminder>You have long-term memory: search it with the `memory` tool, and keep what "
    "will matter later with `memory_store`.{}</gitmem-reminder>"
)
_START, _NEWS = "start", "news"
"""What the next prompt is owed."""
_RECALL_ROOM = 2500
_INDEX_WAIT = 3.5
_REPORT_WAIT = 4.0
_CHECKPOINT_SECONDS = 300
"""For how long after a start the conversation before it may still get its last checkpoint."""


class Teller:
    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        self.told = ""
        self.pieces: list[tuple[GivenKind, str]] = []
        """What `told` is made of."""
        self.has_injected = False

    def start(self, workspace: Workspace) -> None:
        """A resumed conversation still has what it was given, unless the client drops some."""
        hook = self._hook
        has_earlier = hook.call.resumed and not hook.record.get("fleeting")
        if not (hook.client.starts_at_prompt and hook.session):
            self.inject(workspace, only_news=has_earlier)
        elif hook.call.resumed:
            hook.change(owed=_NEWS if has_earlier else _START, fleeting=False)

    def remind(self) -> None:
        session = self._hook.session
        text = _REMINDER.format(f" This is session {session}." if session else "")
        self._replace("reminder", text)

    def _situation(self) -> Situation:
        hook = self._hook
        return instructions.situation(hook.record, hook.client, hook.call, hook.folder)

    def note_instructions(self) -> None:
        hook = self._hook
        if hook.session and hook.call.loaded:
            with conversations.changing(hook.home, hook.session, _REPORT_WAIT) as record:
                instructions.report(record, hook.call)

    def give_what_is_owed(self) -> None:
        """At a prompt: the start, or what the start wrongly left to the client's instructions."""
        hook = self._hook
        if not hook.session or hook.call.subagent:
            return
        owed = hook.record.get("owed")
        if hook.client.starts_at_prompt and given.Given(hook.home, hook.session).versions is None:
            owed = _START
        if "confirmed" not in hook.record and not hook.call.host:
            owed = self._confirm_instructions(hook.session) or owed
        if owed and not self.has_injected:
            self.inject(hook.session_workspace(), only_news=owed == _NEWS)
        if hook.record.get("owed"):
            hook.change(owed=None)

    def _confirm_instructions(self, session: str) -> str | None:
        hook = self._hook
        if not hook.client.reports_instructions():
            return None
        is_right = not hook.record.get("withheld") or instructions.await_reports(
            hook.home, session, hook.client, hook.folder
        )
        hook.change(confirmed=True)
        return None if is_right else _NEWS

    def inject(self, workspace: Workspace, *, only_news: bool = False) -> None:
        hook = self._hook
        agent, client = hook.call.subagent, hook.call.host or hook.client
        situation = self._situation()
        if hook.name == "SubagentStart":
            situation = situation._replace(subagent=situation.subagent or "unknown")
        compose = partial(_agents.delivery.compose, workspace, client, situation)
        held = given.Given(hook.home, hook.session) if only_news else None
        checkpoints = self._other_checkpoints()
        delivery = gitmem._recovery.call(workspace, lambda: compose(held), quick=True)
        self._replace("subagent" if situation.subagent else "start", delivery.text)
        self.has_injected = True
        if not hook.session:
            return
        try:
            with given.changing(hook.home, hook.session, LOCK_TIMEOUT) as record:
                delivery.record(record, agent)
            if delivery.withholds and not hook.record.get("withheld"):
                hook.change(withheld=True)
            if not (only_news or situation.subagent or hook.call.compacted):
                until = time.time() + _CHECKPOINT_SECONDS
                hook.change(watch=[checkpoints, until, delivery.names_work])
        except (GitmemError, OSError) as error:
            hook.fault(error)

    def _other_checkpoints(self) -> str:
        """It changes when one of the project's other conversations is written to."""
        hook = self._hook
        project = str(hook.record.get("project"))
        others = _projects.sessions.latest_others(hook.home, project, hook.session)
        return " ".join(sorted(head[:8] for scope in others if (head := scope.head())))

    def tell_late_checkpoint(self) -> None:
        """After `/clear`, a conversation starts while the last checkpoint is being written."""
        hook = self._hook
        watch = hook.record.get("watch")
        if not watch or self.has_injected or hook.call.subagent or not hook.is_heard:
            return
        match watch:
            case [str(heads), float(), bool(was_named)] if heads != self._other_checkpoints():
                workspace = hook.session_workspace()
                room = _agents.injection.usual_room(workspace, hook.call.host or hook.client)
                self._add("other", _agents.unfinished.update(workspace, room, was_named))
            case [str(), float(until), bool()] if time.time() < until:
                return
        hook.change(watch=None)

    def _replace(self, kind: GivenKind, text: str) -> None:
        if text:
            self.told, self.pieces = text, [(kind, text)]

    def _add(self, kind: GivenKind, text: str) -> None:
        if text:
            self.told = "\n".join(filter(None, [self.told, text]))
            self.pieces.append((kind, text))

    def speaks_of_tool(self) -> bool:
        """Whether this is the one hook of a tool call that says what bears on that call."""
        hook = self._hook
        if not (hook.settings["recall.auto"] and hook.is_heard):
            return False
        # The first release registered no hook before a tool call, so the one after stands in.
        is_early = hook.record.get("before_tools") and "PreToolUse" in hook.client.events
        return hook.name == "PreToolUse" or (hook.name == "PostToolUse" and not is_early)

    def say_again(self, rules: Sequence[Rule]) -> None:
        """Without a session, nothing would keep them from coming at every call."""
        hook = self._hook
        if rules and hook.session:
            self._add("again", _agents.reminders.give(hook, hook.session, rules))

    def recall(self) -> None:
        """Add what this prompt, file, command or error calls for, which is usually nothing."""
        hook = self._hook
        has_room = len(json.dumps(self.told)) + _RECALL_ROOM <= hook.client.output_limit
        if not (hook.settings["recall.auto"] and hook.is_heard and has_room):
            return
        call = hook.call
        if hook.name == "PreToolUse" and hook.session and not hook.record.get("before_tools"):
            hook.change(before_tools=True)
        prompt = call.prompt and _clients.notices.Notices([hook.client]).strip_prompt(call.prompt)
        moment = _agents.recall.Moment(hook.folder, prompt=prompt, failure=call.failure)
        if self.speaks_of_tool():
            moment.add_tool(call.files, "" if call.files else call.command)
        moment.add_output(call.command, call.output)
        if not moment:
            return
        project, root = hook.place()
        scopes = _agents.recall.scopes(hook.home, project)
        reader = _agents.recall.Reader(
            call.host or hook.client, self._situation(), hook.session, call.subagent, LOCK_TIMEOUT
        )
        visits = self._visits(moment, reader)
        places = [(scopes, root), *((each.scopes, each.root) for each in visits)]
        found, *elsewhere = self._find(places, moment, reader)
        if found:
            recalled = _agents.recalled.compose(hook.workspace(), found, reader)
            self._add(_cause(found, recalled.shown), recalled.injection().text)
        for visit, its in zip(visits, elsewhere, strict=True):
            if its or visit.is_first:
                room = hook.client.output_limit - len(json.dumps(self.told))
                text = _agents.visited.tell(hook.workspace(), visit, its, reader, room).text
                self._add("other" if visit.is_first else _cause(its), text)

    def _visits(self, moment: Moment, reader: Reader) -> list[Visit]:
        """With no session, another project's start would come again with each of its files."""
        hook = self._hook
        if not hook.session:
            return []
        with _agents.visits.of(hook) as visits:
            return visits.at(moment, reader, is_prompt=hook.name == "UserPromptSubmit")

    def _find(
        self, places: list[tuple[list[Scope], str]], moment: Moment, reader: Reader
    ) -> list[Found]:
        """For each project's scopes and root. All of them share one wait for the index."""
        results, deadline = [], None
        for scopes, root in places:
            find = partial(_agents.recall.find, self._hook.home, scopes, moment, root, reader)
            if (found := find()) is None:
                deadline = deadline or self._start_indexing([s for its, _ in places for s in its])
                while time.time() < deadline and (found := find()) is None:
                    time.sleep(0.05)
            results.append(found or [])
        return results

    def _start_indexing(self, scopes: list[Scope]) -> float:
        """Until when to wait for it. Memory too large for that delays a turn or two, not all."""
        hook = self._hook
        heads, now = [scope.head() for scope in scopes], time.time()
        since = hook.record.get("indexing_since")
        if (
            hook.record.get("indexing") != heads
            or not isinstance(since, float)
            or now > since + 300
        ):
            since = now
            if hook.session:
                hook.change(indexing=heads, indexing_since=since)
            hook.tasks.append("index")
            hook.start_tasks()
        return min(now + _INDEX_WAIT, since + 2 * _INDEX_WAIT)


def _cause(found: Found, shown: Sequence[given.EntryKey] = ()) -> GivenKind:
    """A call can bring notes for its files and its command. The first that is shown decides."""
    among = (m for m in found if any((m.scope, part.id) in shown for part in m.passage.parts))
    return cast("GivenKind", next(among, found[0]).how)
