"""The front end for MCP clients: a server on stdio. Docstrings here are what a model reads."""

from __future__ import annotations

import asyncio
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from mcp import MCPError, types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations
from pydantic import AnyUrl, BaseModel, BeforeValidator, Field

from gitmem import Memory, __version__, _clients
from gitmem._entries import cues
from gitmem._home import kinds, trace
from gitmem._projects import roots
from gitmem._short import short_id
from gitmem._toolbox import Toolbox
from gitmem.errors import GitmemError, InvalidInput
from gitmem.records import Entry, Hit, Message, Run

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
_CHANGES = ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
)
_INSTRUCTIONS = (
    "Long-term memory of this project and its user. Search it before you ask or investigate. "
    "Store what will still matter in another session. Where the code disagrees, trust the code."
)
_LONGEST_MESSAGE, _LONGEST_NEIGHBOUR = 4000, 500
_ROOTS_SECONDS = 5
_CONTEXT = (
    "What earlier sessions learned about this project and its user. Read it before you start."
)
_NO_PROJECT = (
    "the client has not said which project this is, so all such projects share one memory; "
    "call `memory_project` with the workspace's folder first"
)
_WHEN = (
    "Always give this: the note comes back when a request resembles it. 3 to 6 short phrases, with "
    "; between them, that the user would type when the note is needed. Use their everyday words "
    'for the task or symptom, not the note\'s own. For "Bump the version, then push a tag": '
    '"ship it; cut a release; publish the package"'
)
_COMMAND = "Each a program with its subcommands and flags, such as `git push --force`"
_NEEDS = "Checks that must pass before `command` may run, such as `make lint`"
Limit = Annotated[int, Field(ge=1, le=100)]
# Models give a list of phrases however they are asked, and that must not cost the note.
Cues = Annotated[str | None, BeforeValidator(cues.as_text)]
Patterns = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given or []),
]


class _Root(BaseModel):
    uri: str


class _Roots(BaseModel):
    """The SDK's own model refuses a root that is a plain path."""

    roots: list[_Root]


class _Tools:
    def __init__(self, client: str, project: str | None) -> None:
        self._client = client
        self._project = project or _clients.named(client).server_folder()
        self._workspace: str | None = None
        """The project's folder, as the client's roots or the agent last gave it."""
        self._answers_roots = True
        # The SDK runs calls in threads, and the store's caches are not shared safely.
        self._turn = threading.Lock()

    @property
    def may_lack_project(self) -> bool:
        is_known = self._client in _clients.NAMES
        is_told = self._project or (
            is_known and _clients.named(self._client).starts_server_in_project
        )
        return not is_told and roots.is_no_project(os.getcwd())

    async def locate(self, call: Context | None) -> types.InputRequiredResult | None:
        """Ask for the client's roots, at every call, since its workspace may have changed.

        Newer clients take the question as a call's result, and then repeat the call.
        """
        offers = call and call.client_capabilities
        if self._project or not (call and offers and offers.roots and self._answers_roots):
            return None
        question = types.ListRootsRequest()
        answer: object = (call.input_responses or {}).get("roots")
        if call.session.can_send_request:
            try:
                async with asyncio.timeout(_ROOTS_SECONDS):
                    answer = await call.session.send_request(question, _Roots)
            except TimeoutError:
                self._answers_roots = False
            except (MCPError, ValueError):
                pass
        elif call.input_responses is None:
            return types.InputRequiredResult(input_requests={"roots": question})
        if isinstance(answer, types.ListRootsResult | _Roots):
            uris = [str(root.uri) for root in answer.roots]
            self._workspace = roots.project_folder(uris, os.getcwd()) or self._workspace
        return None

    @contextmanager
    def _toolbox(self, call: Context | None, session: str | None = None) -> Iterator[Toolbox]:
        metadata = (call.request_context.meta if call else None) or {}
        try:
            with self._turn:
                box = Toolbox(self._client, self._project or self._workspace, session, metadata)
                if self.may_lack_project and not self._workspace:
                    box.warnings.append(_NO_PROJECT)
                yield box
        except GitmemError as error:
            raise ToolError(f"{error.message}; {error.hint}".removesuffix("; ")) from error

    def context(self) -> str:
        try:
            with self._toolbox(None) as box:
                memory = box.session_memory()
                text = memory.context(
                    client=self._client if self._client in _clients.NAMES else None
                ).text
                warnings = (f"warning: {each}" for each in box.warnings)
                return box.counted("start", "\n".join([text, *warnings]))
        except ToolError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error

    def memory_project(self, call: Context, folder: str) -> str:
        """Say which project you work in, by its workspace's full path. Call this first."""
        if not (os.path.isabs(folder) and os.path.isdir(folder)):
            raise ToolError(f'"{folder[:200]}" is not the full path of a folder')
        self._workspace = folder
        with self._toolbox(call) as box:
            return _answer(box, scope=box.project_scope())

    def memory(
        self,
        call: Context,
        query: str,
        scope: Literal["projects", "sessions", "cc", "global", "all"] = "projects",
        scope_id: Annotated[
            str | None, Field(description="A project id, session id or Claude Code project slug")
        ] = None,
        type: Annotated[
            str | None, Field(description="rule, decision, fact, checkpoint, notes, progress...")
        ] = None,
        limit: Limit = 10,
    ) -> str:
        """Search long-term memory with a few words or a plain question."""
        with self._toolbox(call) as box:
            hits = box.search(query, scope, scope_id, type, limit)
            box.record("search", hits)
            return _answer(box, hits=[_hit(hit, box.day_noted(hit)) for hit in hits])

    def memory_read(
        self,
        call: Context,
        id: Annotated[str | None, Field(description="An entry, to get its whole passage")] = None,
        file: Annotated[str | None, Field(description="Or a file, as the map names it")] = None,
        scope: Annotated[
            str | None, Field(description="`global`, `team`, or a hit's scope; by default any")
        ] = None,
        line: Annotated[int, Field(ge=1, description="In a long file, its next_line")] = 1,
    ) -> str:
        """Read in full a note that was cut short, or a file of memory."""
        with self._toolbox(call) as box:
            if not (name := id or file) or (id and file):
                raise InvalidInput("give either an id or a file", "a hit has both")
            found = box.read(name, scope, line)
            box.record("read", found.entries)
            values = {"scope": found.scope, "path": found.path, "passage": found.passage}
            values |= _origin(found.scope)
            # `memory_update` replaces one entry, so the agent must be able to tell them apart.
            listed = (each for each in found.entries if id or _gate(each))
            parts = [{"id": each.id, "begins": each.text[:60]} | _gate(each) for each in listed]
            return _answer(
                box, **values, **_terse({"entries": parts, "next_line": found.next_line})
            )

    def memory_store(
        self,
        call: Context,
        text: str,
        when: Annotated[Cues, Field(description=_WHEN)] = None,
        type: Annotated[
            str | None, Field(description="rule, decision, context, fact or fix")
        ] = None,
        scope: Literal["project", "global"] = "project",
        importance: Annotated[float | None, Field(ge=0, le=1)] = None,
        expires: Annotated[str | None, Field(description="YYYY-MM-DD")] = None,
        reason: str | None = None,
        paths: Annotated[
            list[str] | None, Field(description="Globs, if it is only about those files")
        ] = None,
        supersedes: Annotated[
            str | None, Field(description="The id of an entry that this one makes obsolete")
        ] = None,
    ) -> str:
        """Keep one durable fact, rule or decision. `global` is for what holds in every project.

        The answer's `similar` entries may say the same or the opposite. If one no longer holds,
        call again with the same text and its id as `supersedes`.
        """
        with self._toolbox(call) as box:
            result = box.store(
                scope,
                text,
                supersedes,
                type=type,
                importance=importance,
                expires=expires,
                reason=reason,
                paths=paths,
                when=when,
            )
            if isinstance(result, Run):
                ask = f"The old entry holds until the user runs `gitmem runs approve {result.run}`."
                return _answer(box, held={"run": result.run, "why": result.notes, "next": ask})
            similar = list(map(_similar, box.similar(result)))
            return _answer(box, stored=_entry(result), **_terse({"similar": similar}))

    def memory_update(
        self,
        call: Context,
        id: str,
        text: str,
        type: str | None = None,
        reason: str | None = None,
        when: Annotated[
            Cues, Field(description="New cues, as for `memory_store`; without it they stay")
        ] = None,
    ) -> str:
        """Replace the text of an entry that is wrong or out of date.

        All of that one entry is replaced, and no other of its passage. If a hit is cut short or
        has several entries, call `memory_read` first.
        """
        with self._toolbox(call) as box:
            entry = box.wherever(
                lambda memory: memory.edit(id, text=text, type=type, reason=reason, when=when)
            )
            return _answer(box, updated=_entry(entry))

    def memory_forget(self, call: Context, id: str, reason: str | None = None) -> str:
        """Remove an entry. The user can bring it back."""
        with self._toolbox(call) as box:
            outcome = box.wherever(lambda memory: memory.forget(id, reason=reason))
            gone = [change.before for change in outcome.changes if change.op == "removed"]
            return _answer(box, forgotten=[_entry(entry) for entry in gone if entry])

    def memory_share(self, call: Context, id: str, reason: str | None = None) -> str:
        """Propose an entry of this project for the user's team. The user decides."""
        with self._toolbox(call) as box:
            return _answer(box, proposed=_entry(box.project.propose_sharing(id, reason=reason)))

    def memory_gate(
        self,
        call: Context,
        id: str,
        command: Annotated[Patterns, Field(description=_COMMAND)] = (),
        write: Annotated[Patterns, Field(description="Globs of files not to be changed")] = (),
        needs: Annotated[Patterns, Field(description=_NEEDS)] = (),
        ask: Annotated[bool, Field(description="Ask the user, if the rule has exceptions")] = False,
        reason: str | None = None,
    ) -> str:
        """Propose that a stored rule stop the tool calls that would break it. The user decides.

        Use it when the user wants a rule enforced, or had to repeat one about a command or a file.
        """
        with self._toolbox(call) as box:
            entry = box.wherever(
                lambda memory: memory.propose_gate(
                    id, command=command, write=write, needs=needs, ask=ask, reason=reason
                )
            )
            flag = " --global" if kinds.of(entry.scope) is kinds.GLOBAL else ""
            arming = f"gitmem enforce {short_id(entry.id)}{flag}"
            wait = f"Nothing is stopped until the user runs `{arming}`. Do not run it yourself."
            return _answer(box, proposed=_entry(entry) | _gate(entry), next=wait)

    def memory_note(
        self, call: Context, text: str, task: str | None = None, session: str | None = None
    ) -> str:
        """Note something for this session, to survive compaction; with `task`, its progress."""
        with self._toolbox(call, session) as box:
            return _answer(box, noted=_entry(box.note(text, task)))

    def memory_history(self, call: Context, id: str) -> str:
        """Show how an entry changed over time, and why. Newest first."""
        with self._toolbox(call) as box:
            steps = [
                {
                    "time": step.revision.time,
                    "kind": step.revision.kind,
                    "session": step.revision.session,
                    "op": step.change and step.change.op,
                    "reason": step.change and step.change.reason,
                    "text": step.entry.text,
                }
                for step in box.wherever(lambda memory: memory.blame(id))
            ]
            return _answer(box, history=list(map(_terse, steps)))

    def session_history(
        self, call: Context, query: str, session: str | None = None, limit: Limit = 5
    ) -> str:
        """Find what was said, word for word, in this project's past conversations."""
        with self._toolbox(call) as box:
            memory = box.memory(f"session:{session}") if session else box.project
            return _answer(box, messages=list(map(_message, memory.history(query, limit=limit))))


def _answer(box: Toolbox, **values: Any) -> str:
    warnings = {"warnings": box.warnings} if box.warnings else {}
    text = json.dumps({**values, **warnings}, ensure_ascii=False, separators=(",", ":"))
    return box.counted("tool", text)


def _terse(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _entry(entry: Entry) -> dict[str, Any]:
    return {"id": entry.id, "scope": entry.scope, "file": entry.file, "text": entry.text}


def _gate(entry: Entry) -> dict[str, Any]:
    return {"gate": entry.gate} if entry.gate else _terse({"proposed_gate": entry.proposed_gate})


def _similar(entry: Entry) -> dict[str, Any]:
    text = " > ".join([*entry.lead_ins, entry.text])
    values = {"id": entry.id, "scope": entry.scope, "text": _cut(text, _LONGEST_NEIGHBOUR)}
    return _terse(values | {"pinned": entry.pinned} | _origin(entry.scope))


def _cut(text: str, most: int) -> str:
    return text[:most] + (" […]" if text[most:] else "")


def _hit(hit: Hit, day: str | None) -> dict[str, Any]:
    keys = "id scope type path line snippet passage pinned conflict stale".split()  # noqa: SIM905
    values = {key: getattr(hit, key) for key in keys} | _gate(hit)
    return _terse(values | _origin(hit.scope) | {"date": day})


def _origin(scope: str) -> dict[str, str]:
    kind = kinds.of(scope)
    if kind is kinds.SESSION:
        return {"from": "one conversation's notes; where other memory disagrees, that holds"}
    return {"from": "the user's team"} if kind.is_of_team else {}


def _message(message: Message) -> dict[str, Any]:
    def said(each: Message, most: int = _LONGEST_NEIGHBOUR) -> dict[str, str]:
        return {"role": each.role, "text": _cut(each.text, most)}

    around = {side: list(map(said, getattr(message, side))) for side in ("before", "after")}
    found = {"session": message.session, "time": message.time, **said(message, _LONGEST_MESSAGE)}
    return _terse(found | around)


class _Server(MCPServer):
    def __init__(self, tools: _Tools) -> None:
        super().__init__(
            "gitmem", instructions=_INSTRUCTIONS, version=__version__, log_level="ERROR"
        )
        self._locate = tools.locate

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context | None = None
    ) -> Any:
        return await self._locate(context) or await super().call_tool(name, arguments, context)

    async def read_resource(self, uri: AnyUrl | str, context: Context | None = None) -> Any:
        return await self._locate(context) or await super().read_resource(uri, context)

    async def get_prompt(
        self, name: str, arguments: dict[str, Any] | None = None, context: Context | None = None
    ) -> Any:
        return await self._locate(context) or await super().get_prompt(name, arguments, context)

    async def list_tools(self) -> list[Tool]:
        # With broken settings the tools stay, so that a call can say what is wrong.
        with trace.tolerating("reading the settings", GitmemError):
            if not Memory("global").setting("enabled"):
                return []
        return await super().list_tools()


def server(client: str, project: str | None) -> MCPServer:
    tools = _Tools(client, project)
    server = _Server(tools)
    server.resource("gitmem://context", description=_CONTEXT, mime_type="text/markdown")(
        tools.context
    )
    server.prompt(description=_CONTEXT)(tools.context)
    if tools.may_lack_project:
        server.add_tool(tools.memory_project, annotations=_READS, structured_output=False)
    for tool, hints in (
        (tools.memory, _READS),
        (tools.memory_read, _READS),
        (tools.memory_store, _ADDS),
        (tools.memory_update, _CHANGES),
        (tools.memory_forget, _CHANGES),
        (tools.memory_share, _ADDS),
        (tools.memory_gate, _ADDS),
        (tools.memory_note, _ADDS),
        (tools.memory_history, _READS),
        (tools.session_history, _READS),
    ):
        # A client that hides tools behind a search must still show those that injections name.
        is_named = tool in (tools.memory, tools.memory_read, tools.memory_store)
        meta = {"anthropic/alwaysLoad": True} if is_named else None
        server.add_tool(tool, annotations=hints, meta=meta, structured_output=False)
    return server
