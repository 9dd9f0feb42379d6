"""What happens at each point of a conversation.

This runs on every turn, so it leaves all slow work to `background`.
"""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

import gitmem
from gitmem import _clients, _home, _team, _writers
from gitmem._agents import edits, instructions
from gitmem._agents.hook import LOCK_TIMEOUT, Hook
from gitmem._agents.keeping import Keeper
from gitmem._agents.telling import Teller
from gitmem._clients.client import Client
from gitmem._home import conversations, faults, state, trace
from gitmem._home.scope import Scope
from gitmem._transcripts import usage
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from gitmem._workspace import Workspace

_CHECKPOINT_WAIT = 3.0
_COMMIT_WAIT = 2.0
"""Long enough for a hook in the background to finish the same commit."""
_PULL_WAIT = 3.0
_QUIET_SECONDS = 300
_SHRUNK = 0.6
"""A context that falls below this share of its peak has been compacted."""
_ANNOUNCED, _ANSWERED = "announced", "answered"
"""The stages of a compaction that does not show in the count of tokens yet."""


class Event(Hook):
    def __init__(
        self,
        home: str | None,
        name: str,
        client: Client,
        *,
        in_background: bool = False,
        parent: int | None = None,
    ) -> None:
        """`parent` is the client's process, if a shell stands between it and this one."""
        super().__init__(home, name, client, in_background)
        self.teller = Teller(self)
        self.keeper = Keeper(self)
        self.answers_to = client
        """The client in whose format the answer is."""
        self._parent = parent
        self._used = 0
        """The tokens in context, once they have been read."""

    def handle(self, payload: dict[str, Any]) -> None:
        call = self.client.hook_call(self.name, payload)
        if call.is_ignored:
            return
        # Cursor stops a call if the answer to this hook is in a form that it does not expect.
        if call.host and self.name == "PreToolUse":
            self.answers_to = call.host
        self.open(call)
        if not self.settings["enabled"]:
            return
        self._writes = self.settings["write_enabled"]
        try:
            self._respond()
            if self.session and not (call.is_kept or self.record.get("fleeting")):
                self.change(fleeting=True)
            self._tell_what_waits()
        finally:
            trace.note(
                "%s of %s gave %d characters", self.name, self.client.name, len(self.teller.told)
            )
            self.start_tasks()

    def count_answer(self) -> None:
        """Once it has gone out. The reason of a gate that asks is shown to the person alone."""
        pieces = self.teller.pieces if self.teller.pieces and self.is_heard else []
        if refusal := self.keeper.refusal:
            pieces = [] if refusal.asks else [("gate", refusal.reason)]
        sizes: dict[str, int] = {}
        for kind, text in pieces:
            sizes[kind] = sizes.get(kind, 0) + len(text.encode("utf-8", "replace"))
        if sizes:
            _home.ledger.add_given(self.home, self.record.get("project"), sizes)

    def _respond(self) -> None:
        if self.name == "SessionStart":
            self._drop_noted_edit()
            self._session_start()
        elif self.name == "UserPromptSubmit":
            self.teller.remind()
            self._drop_noted_edit()
            self._watch_context()
            self._follow_compaction()
            self.teller.give_what_is_owed()
            self.teller.tell_late_checkpoint()
            self.teller.recall()
        elif self.name == "InstructionsLoaded":
            self.teller.note_instructions()
        elif self.name == "PreToolUse":
            # A gate that is about to fire takes in hand edits, and would take this for one.
            self._commit_noted_edit()
            self.keeper.judge()
            self._register()
            if not self.keeper.has_denied:
                self._note_edit()
                self._recall_for_tool()
        elif self.name == "PostToolUseFailure":
            self.keeper.note_result()
            self._register()
            self._commit_noted_edit()
            self.teller.recall()
        elif self.name == "PostToolUse":
            self.keeper.note_result()
            self._commit_edit()
            self._watch_context()
            self._follow_compaction()
            self._recall_for_tool()
        elif self.name == "SubagentStart":
            self.teller.remind()
            self.teller.inject(self.workspace())
        elif self.name == "PreCompact":
            self._before_compaction()
        elif self.name == "Stop":
            self._commit_noted_edit()
            self._pause()
        elif self.name == "SessionEnd":
            self._pause()
        else:
            raise GitmemError(
                f'a hook was called for the unknown event "{self.name:.40}"',
                "run `gitmem install` again, or update gitmem",
            )

    def _recall_for_tool(self) -> None:
        """A refusal stands in place of any other answer."""
        if self.keeper.refusal:
            return
        if self.teller.speaks_of_tool():
            self.teller.say_again(self.keeper.at_stake())
        self.teller.recall()

    def _tell_what_waits(self) -> None:
        """Pass on the warning of a hook in the background, which could not tell the person."""
        if self.record.get("untold") and not self.in_background:
            self.change(untold=False)
            events = self.client.background_events
            causes = [each["cause"] for each in faults.recent(self.home) if each["event"] in events]
            self.warnings += causes[:1]

    def _session_start(self) -> None:
        # If the rest takes too long, the agent at least hears that there is memory to search.
        if not self.client.starts_at_prompt:
            self.teller.remind()
        workspace = self.session_workspace()
        compacted = self.call.compacted
        try:
            self._register(workspace)
        except (GitmemError, OSError) as error:
            self.fault(error)
        if compacted and self.session:
            self._await_checkpoint(self.session)
        elif not compacted:
            self._await_first_pull()
            # They start when this hook ends, so as not to compete with it for its few seconds.
            self.tasks += ["index", "sync"]
            if self._writes:
                self.tasks += ["abandoned", "writers"]
            self.tasks.append("warm")
        self.teller.start(workspace)
        self._note_answered()
        if not compacted:
            self.warnings += _writers.run_log.warnings(self.home, workspace.agent_scopes()[0])
            self._tell_of_team(workspace)

    def _await_first_pull(self) -> None:
        """A new machine has no memory yet. If the remote is slow, recall brings it later."""

        def is_new() -> bool:
            logs = (state.SYNC_LOG.read(self.home, key) for key in state.SYNC_LOG.keys(self.home))
            return not any("global" in log for log in logs)

        if self.settings["sync.auto"] and is_new() and self._has_personal_remote():
            self.tasks.append("pull")
            self.start_tasks()
            deadline = time.monotonic() + _PULL_WAIT
            while time.monotonic() < deadline and is_new():
                time.sleep(0.03)

    def _has_personal_remote(self) -> bool:
        try:
            return bool(state.REMOTES.read(self.home).get("personal"))
        except state.DamagedState:
            return False

    def _tell_of_team(self, workspace: Workspace) -> None:
        number = _team.waiting.count(workspace, workspace.team) if workspace.team else 0
        if number:
            self.warnings.append(
                f"changes from your team that wait for you: {number}; "
                "`gitmem team incoming` shows them"
            )

    def _register(self, workspace: Workspace | None = None) -> None:
        """Record the conversation, so that writers and `history` can find its transcript."""
        if not self.session:
            return
        facts: dict[str, Any] = {"client": self.client.name}
        if not self.call.subagent:
            facts |= {"transcript": self.call.transcript, "window": self.call.window}
        if not isinstance(project := self.record.get("project"), str):
            facts |= self.project_facts(workspace)
        elif "root" not in self.record:
            facts |= self.project_facts(workspace) | {"project": project}
        if news := {key: v for key, v in facts.items() if v and self.record.get(key) != v}:
            self.change(**news)
        if process := self._parent or self.client.process():
            session = None if self.name == "SessionEnd" else self.session
            conversations.set_current(self.home, process, session)

    def _watch_context(self) -> None:
        """Start a checkpoint if the context has crossed thresholds that have not fired yet."""
        self._register()
        transcript = conversations.transcript(self.record)
        if not (self.session and transcript):
            return
        writers = [self.client] if self.client.name in _clients.NAMES else _clients.every()
        used, window = usage.used(transcript, [each.usage for each in writers])
        self._used = used
        if not self._writes:
            return
        window = self.settings["checkpoint.window"] or window or self.record.get("window")
        if not isinstance(window, int):
            window = 200_000 if used <= 200_000 else 1_000_000
        points = usage.thresholds(
            window, self.settings["checkpoint.thresholds"], self.settings["checkpoint.reserved"]
        )
        crossed = {share for share, tokens in points.items() if used >= tokens}
        if crossed - conversations.fired(self.record):
            # Tools run in parallel, and so do their hooks: only one may find the threshold new.
            with conversations.changing(self.home, self.session, LOCK_TIMEOUT) as record:
                if crossed - conversations.fired(record):
                    record["fired"] = sorted(crossed | conversations.fired(record))
                    self.tasks.append("checkpoint")

    def _follow_compaction(self) -> None:
        """Inject again where no `SessionStart` will: a compaction was announced, or is seen."""
        if self.client.restarts_after_compaction or self.call.subagent or not self.session:
            return
        peak = self.record.get("peak")
        peak = peak if isinstance(peak, int) else 0
        has_shrunk = 0 < self._used < peak * _SHRUNK
        if has_shrunk and not self.record.get("compaction"):
            self._before_compaction()
            self.start_tasks()
        if self.record.get("compaction") == _ANNOUNCED and self.is_heard:
            self._await_checkpoint(self.session)
            self.teller.inject(self.session_workspace())
            self._note_answered()
        if has_shrunk and self.is_heard:
            self.change(peak=self._used, compaction=None)
        elif self._used > peak * 1.1:
            self.change(peak=self._used)

    def _note_answered(self) -> None:
        if self.record.get("compaction") == _ANNOUNCED and self.teller.has_injected:
            self.change(compaction=_ANSWERED)

    def _before_compaction(self) -> None:
        self._register()
        if self.session and "loaded" in self.record:
            with conversations.changing(self.home, self.session, LOCK_TIMEOUT) as self.record:
                instructions.drop_late(self.record, self.call.subagent)
        if self.session and not (self.client.restarts_after_compaction or self.call.subagent):
            self.change(compaction=_ANNOUNCED)
        if self._writes and conversations.transcript(self.record):
            self.change(compacting=time.time())
            self.tasks += ["trail", "checkpoint"]

    def _await_checkpoint(self, session: str) -> None:
        """A short compaction can end before the checkpoint that it started is written."""
        deadline = time.monotonic() + _CHECKPOINT_WAIT
        while time.monotonic() < deadline:
            started = conversations.read(self.home, session).get("compacting")
            if not isinstance(started, float) or time.time() - started > 60:
                return
            time.sleep(0.03)

    def _edit(self) -> edits.Edit | None:
        return edits.made_by(self.call, self.home, self.folder) if self._writes else None

    def _note_edit(self) -> None:
        if not (self.session and "PostToolUse" in self.client.background_events):
            return
        edit = self._edit()
        if edit:
            with conversations.changing(self.home, self.session, LOCK_TIMEOUT) as self.record:
                edits.note(self.record, edit)

    def _commit_edit(self) -> None:
        edit = self._edit()
        if edit:
            self._commit(edit)
            self._strike(edit)

    def _commit_noted_edit(self) -> None:
        """A failure must not cost this hook its own work, or recur at every hook."""
        edit = edits.noted(self.record)
        if not edit:
            return
        try:
            if self._writes:
                self._commit(edit)
        except (GitmemError, OSError) as error:
            self.fault(error)
        self._strike(edit)

    def _drop_noted_edit(self) -> None:
        """The turn was broken off, and what has changed since may be the person's own work."""
        edit = edits.noted(self.record)
        if edit:
            self._strike(edit)

    def _commit(self, edit: edits.Edit) -> None:
        workspace = self.workspace(timeout=_COMMIT_WAIT)
        workspace.agent, workspace.conversation = self.client.name, self.session
        gitmem._recovery.call(workspace, lambda: edits.commit(workspace, edit), quick=True)

    def _strike(self, edit: edits.Edit) -> None:
        if not self.session or edits.noted(self.record) != edit:
            return
        try:
            with conversations.changing(self.home, self.session, LOCK_TIMEOUT) as self.record:
                edits.strike(self.record, edit)
        except (GitmemError, OSError) as error:
            self.fault(error)

    def _pause(self) -> None:
        """The agent has stopped. Send what it stored, but stay quiet after most other turns."""
        if not self.session:
            return
        if self.name == "Stop":
            self._watch_context()
        else:
            self._register()
        names = ("global", f"project:{self.record['project']}", f"team:{self.record['project']}")
        heads = [Scope(self.home, name).head() for name in names]
        last = self.record.get("paused")
        recent = isinstance(last, float) and 0 <= time.time() - last < _QUIET_SECONDS
        if self.name == "SessionEnd" or not recent or heads != self.record.get("heads"):
            self.change(paused=time.time(), heads=heads)
            if self.name == "SessionEnd" and self._writes and not self.call.subagent:
                self.tasks.append("last_checkpoint")
            self.tasks += ["sync", "warm"]
            if self._writes:
                self.tasks.append("digest")
