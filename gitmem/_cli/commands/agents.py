"""Commands that connect agents, and show what they are given."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import gitmem
from gitmem import _clients
from gitmem._cli import terminal
from gitmem._cli.call import Call
from gitmem._cli.params import CLIENTS, DryRun, KnownClient, Param
from gitmem._cli.text import Line, split_lines
from gitmem._cli.views.outcomes import outcome
from gitmem.records import Installation, Message

Client = Annotated[KnownClient, Param("CLIENT", CLIENTS)]
ClientName = Annotated[str, Param("--client NAME", "The agent's name in history.")]
_WIDTH = len("assistant") + 2


def install(
    call: Call,
    client: Client,
    trust: Annotated[
        bool, Param("--trust/--no-trust", "Let the client run gitmem without asking each time.")
    ] = True,
    dry_run: DryRun = False,
) -> None:
    """Connect an agent: register the hooks and the MCP server.

    The client's other settings are kept, and running it again does no harm.

        gitmem install claude-code
        gitmem install codex --dry-run
    """
    done = call.memory.install(client, trust=trust, dry_run=dry_run)
    agent = _clients.known(client)
    trusted = ", and allowed them to run without asking" if trust and agent.takes_trust else ""
    lines = list(_report(done, f"Registered gitmem's hooks and tools with {client}{trusted}."))
    if done.files and not dry_run:
        lines.append(Line("New sessions have memory. `gitmem doctor` checks the whole chain."))
        if agent.remark:
            lines.append(Line(agent.remark))
    call.answer(done, lines or [Line(f"{client} is already connected.")])


def uninstall(call: Call, client: Client, dry_run: DryRun = False) -> None:
    """Disconnect an agent.

    Memory and the client's other settings stay.

        gitmem uninstall codex
    """
    done = call.memory.uninstall(client, dry_run=dry_run)
    lines = list(_report(done, f"Removed gitmem from {client}. Memory stays where it is."))
    call.answer(done, lines or [Line(f"{client} is not connected.")])


def _report(done: Installation, summary: str) -> Iterator[Line]:
    if done.files and done.dry_run:
        for row in split_lines(done.diff):
            yield Line(({"+": "green", "-": "red"}.get(row[:1], "dim"), row))
        yield Line(("dim", "Nothing was changed."))
    elif done.files:
        yield Line(summary)
        yield from (Line(("dim", "  changed "), file) for file in done.files)


def context(
    call: Call,
    budget: Annotated[
        int | None, Param("--budget TOKENS", "In place of prompt_budget and the clients' limit.")
    ] = None,
    client: Annotated[
        KnownClient | None, Param("--client NAME", "Leave out what this client loads by itself.")
    ] = None,
    prompt: Annotated[str | None, Param("--prompt TEXT", "What this prompt recalls.")] = None,
    file: Annotated[str | None, Param("--file PATH", "What touching this file recalls.")] = None,
    command: Annotated[str | None, Param("--command TEXT", "What this command recalls.")] = None,
    why: Annotated[str | None, Param("--why ID", "Why this entry is or is not given.")] = None,
) -> None:
    """Print what an agent is given, at its start or at some moment.

    With --session it also has that session's checkpoint, notes and task progress. A prompt, file
    or command recalls at most three notes, and often none.

        gitmem context
        gitmem context --session 4c1f0b2e --budget 1000
        gitmem context --client claude-code
        gitmem context --file src/billing/tax.py
        gitmem context --why 3f9a1c --prompt "ship 0.33"
    """
    memory, empty = call.memory, "Nothing would be recalled."
    words = prompt and terminal.read_text(prompt)
    given = memory.context(
        budget=budget, client=client, prompt=words, file=file, command=command, why=why
    )
    if given.why:
        call.answer(given, map(Line, split_lines(given.why.reason)))
        return
    if off := next((key for key in ("enabled", "recall.auto") if not memory.setting(key)), None):
        empty = f"Nothing is injected, because the setting {off} is false."
    call.answer(given, map(Line, split_lines(given.text) if given.text else ()), empty=empty)


def history(
    call: Call,
    query: Annotated[list[str], Param("QUERY...", "Plain words; there is no syntax.")],
    limit: Annotated[int, Param("-n --limit N", "At most N messages.", minimum=1)] = 10,
    around: Annotated[int, Param("--around N", "Show N messages on each side.", minimum=0)] = 1,
) -> None:
    """Find what was said in this project's past conversations.

    This is evidence and not memory: it is never committed or synced.

        gitmem history why postgres 16
        gitmem history retries --session 4c1f0b2e --around 3
    """
    found = call.memory.history(terminal.repair(" ".join(query)), limit=limit, around=around)
    call.answer(found, messages(found), empty="No message matches.", page=True)


def adopt(
    call: Call,
    undo: Annotated[bool, Param("--undo", "Stop; the files and their history stay.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Version Claude Code's own memory of this project.

    Its folder stays where it is, and is kept the same as claude-code/ in the project's scope.
    What Claude Code then does to it can be diffed, rolled back and synced.

        gitmem adopt
    """
    result = call.memory.adopt(undo=undo, dry_run=dry_run)
    lines = outcome(
        result,
        call.command,
        done="Adopted Claude Code's memory",
        would="Would adopt Claude Code's memory" if dry_run else None,
        nothing="Claude Code has no new memory of this project.",
        brief=True,
    )
    call.answer(result, lines, page=dry_run)


def hook(
    call: Call,
    event: Annotated[str, Param("EVENT", "The client's own name for it, such as SessionStart.")],
    client: ClientName = "agent",
    home: Annotated[str | None, Param("--home PATH", "The store, in place of GITMEM_HOME.")] = None,
) -> None:
    """Answer an agent's hook. It reads JSON on stdin, and always exits 0.

    `gitmem install` registers it; there is no need to run it yourself.

        echo '{"session_id": "s1"}' | gitmem hook SessionStart
    """
    gitmem._hooks.run([event, "--client", client, *(("--home", home) if home else ())])  # noqa: SLF001


def mcp(call: Call, client: ClientName = "agent") -> None:
    """Serve the memory tools to an MCP client, on stdio.

    `gitmem install` registers it with an agent. Its project is the client's workspace.

        gitmem mcp --project ~/code/api
    """
    gitmem._mcp.server(client, call.project).run()  # noqa: SLF001


def messages(found: Sequence[Message]) -> Iterator[Line]:
    for number, message in enumerate(found):
        if number:
            yield Line()
        when = (message.time or "")[:16].replace("T", " ")
        yield Line(("yellow", f"session {message.session}"), ("dim", f"  {when}"))
        yield from map(_neighbour, message.before)
        for index, row in enumerate(split_lines(message.text)):
            label = "" if index else f"> {message.role}"
            yield Line(("bold", f"{label:{_WIDTH + 2}}"), row, hang=_WIDTH + 2)
        yield from map(_neighbour, message.after)


def _neighbour(message: Message) -> Line:
    return Line(("dim", f"  {message.role:{_WIDTH}}{' '.join(message.text.split())}"), clip=True)
