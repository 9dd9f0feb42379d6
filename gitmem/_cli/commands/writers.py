"""Commands that run the writers, and those that show, approve and stop their runs."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

from gitmem import _price_words as words
from gitmem._cli import completion, terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import CLIENTS, DryRun, KnownClient, Param
from gitmem._cli.text import Line, Span, count, table
from gitmem._cli.views.changes import changes
from gitmem._cli.views.outcomes import outcome
from gitmem._format import ago, tally
from gitmem._home import kinds
from gitmem.records import Price, Run

Offline = Annotated[bool, Param("--offline", "Use rules alone, and no model.")]
IfDue = Annotated[bool, Param("--if-due", "Run only if its interval has passed, as from cron.")]
Transcripts = Annotated[
    list[str] | None, Param("--transcript FILE", "Also read this conversation; repeatable.")
]
RunId = Annotated[str, Param("RUN", "A run's id, or a prefix of it.", completion.runs)]
_STYLES = {"applied": "green", "held": "yellow", "failed": "red", "running": "cyan"}
_DONE = {
    "dream": "Dreamed",
    "learn": "Learned",
    "checkpoint": "Checkpoint written",
    "agent": "Amended",
    "distill": "Distilled",
    "profile": "Profile updated",
}


def dream(
    call: Call,
    plan: Annotated[str | None, Param("--plan FILE", "Apply this plan; - reads stdin.")] = None,
    transcripts: Transcripts = None,
    offline: Offline = False,
    if_due: IfDue = False,
    dry_run: DryRun = False,
    force: Annotated[bool, Param("--force", "Apply a plan that the guard would hold.")] = False,
    yes: Annotated[bool, Param("-y --yes", "Do not ask before a large run.")] = False,
) -> int:
    """Consolidate memory, as one revision.

    A model reviews every entry against the conversations since the last dream. Without one, rules
    merge duplicates, drop what expired or was superseded, and spill topics out of a MEMORY.md that
    is over budget. A risky plan is held for `gitmem runs approve`. Before a large run it gives its
    price, and on a terminal it asks.

    Any agent or script may write the plan itself from `gitmem list --json`. It is JSON:
    {"operations": [...]}, where each operation has a "reason" and an "op": add (text, type,
    when, gate), update (id, text), merge (ids, text), move (id, topic), remove (id), cue (id,
    when) or gate (id, gate). A gate, such as "command git push --force", is only proposed.

        gitmem dream --dry-run
        gitmem dream --offline
        gitmem dream --plan plan.json
    """
    given = terminal.read_stdin() if plan == "-" else plan

    def confirm(price: Price) -> bool:
        terminal.note(words.of_a_dream(price))
        return yes or call.json or not terminal.interactive() or terminal.confirm("Go on?")

    run = call.memory.dream(
        given,
        transcripts=transcripts or (),
        offline=offline,
        if_due=if_due,
        dry_run=dry_run,
        force=force,
        confirm=confirm,
    )
    return report(call, run)


def checkpoint(
    call: Call,
    transcript: Annotated[str, Param("--transcript FILE", "The conversation, as JSON Lines.")],
    offline: Offline = False,
    dry_run: DryRun = False,
) -> int:
    """Record where a session stands.

    It reads only what is new in the transcript, updates the session's checkpoint.md, and adds
    durable facts to the project. Hooks do this unasked as the context fills.

        gitmem checkpoint --session fix-login --transcript conversation.jsonl
    """
    if call.scope_flag[:1] != ["--session"]:
        raise WrongCall("a checkpoint belongs to a session", "give --session ID")
    return report(call, call.memory.checkpoint(transcript, offline=offline, dry_run=dry_run))


def distill(
    call: Call,
    transcripts: Transcripts = None,
    offline: Offline = False,
    if_due: IfDue = False,
    dry_run: DryRun = False,
) -> int:
    """Package workflows that recur across sessions.

    Each becomes a skill, persona or command in the project's memory. No agent sees it until you
    run `gitmem skills install`.

        gitmem distill --dry-run
    """
    run = call.memory.distill(
        transcripts=transcripts or (), offline=offline, if_due=if_due, dry_run=dry_run
    )
    return report(call, run)


def skills_list(call: Call) -> None:
    """List the distilled skills, personas and commands.

    Their files are in the folder that `gitmem path` prints.

        gitmem skills list
    """
    skills = call.memory.skills()
    rows = (
        [
            ("bold", skill.name),
            ("", skill.kind),
            ("dim", count(len(skill.sessions), "session")),
            ("", skill.description),
        ]
        for skill in skills
    )
    call.answer(skills, table(rows), empty="None yet; `gitmem distill` looks for them.")


def skills_install(
    call: Call,
    name: Annotated[str, Param("NAME", "As `gitmem skills` lists it.")],
    client: Annotated[KnownClient, Param("--client CLIENT", CLIENTS)] = "claude-code",
    to: Annotated[str | None, Param("--to FOLDER", "In place of the client's own folder.")] = None,
    force: Annotated[bool, Param("--force", "Replace another file of that name.")] = False,
) -> None:
    """Copy a distilled skill into an agent.

    Read it first: a model or a teammate wrote it, and the agent will follow it.

        gitmem skills install release
        gitmem skills install release --to .claude
    """
    path = call.memory.install_skill(name, client=client, to=to, force=force)
    call.answer({"path": path}, [Line(f"Installed {path}")])


def digest_add(
    call: Call, text: Annotated[str, Param("TEXT", "A sentence or two; - reads stdin.")]
) -> None:
    """Record a short summary of what you did.

    Every profile.every_digests of them, the profile is updated.

        gitmem digest add "Refactored the parser test-first, in small commits."
    """
    digest = call.memory.add_digest(terminal.read_text(text))
    call.answer(digest, [Line(f"Stored digest {digest.id}.")])


def digest_list(call: Call) -> None:
    """List the digests, newest first.

    The latest 200 are kept, on this machine only.

        gitmem digest list
    """
    digests = call.memory.digests()
    rows = ([("yellow", str(d.id)), ("dim", ago(d.time)), ("", d.text)] for d in digests)
    call.answer(digests, table(rows), empty="There are no digests.", page=True)


def profile(
    call: Call,
    update: Annotated[bool, Param("--update", "Rewrite it now from the digests.")] = False,
    dry_run: DryRun = False,
) -> int:
    """Show what agents are told about how you work.

    It is PROFILE.md in global memory. Bullets that you write or pin there are never rewritten.

        gitmem profile
        gitmem profile --update
    """
    if update:
        return report(call, call.memory.update_profile(dry_run=dry_run))
    bullets = call.memory.profile()
    lines = (Line(f"- {bullet.text}", hang=2) for bullet in bullets)
    call.answer(bullets, lines, empty="There is no profile yet; it is made from digests.")
    return 0


def prompts(call: Call) -> None:
    """Show where each writer's prompt is.

    To change one, copy it into the folder prompts in GITMEM_HOME, and edit the copy.

        gitmem prompts
    """
    paths = call.memory.prompts()
    call.answer(paths, table([("bold", name), ("", path)] for name, path in paths.items()))


def report(call: Call, run: Run) -> int:
    if run.status == "failed":
        call.answer(run, [])
        terminal.error(f"the {run.kind} failed: {run.error}", run.hint or "")
        return 1
    call.answer(run, run_lines(run, call.memory.scope), page=run.dry_run)
    return 0


def list_runs(
    call: Call,
    limit: Annotated[int | None, Param("-n --limit N", "At most N runs.", minimum=1)] = None,
) -> None:
    """List this machine's runs, newest first.

    Each has its status, its tokens and, if it failed, the cause.

        gitmem runs list -n 5
    """
    runs = call.memory.runs()[:limit]
    lines = listing(runs, call.memory.scope_name)
    call.answer(runs, lines, empty="No writer has run yet.", page=True)


def show(call: Call, run: RunId) -> None:
    """Show what a run changed, or would change.

    For a held run, it also says why the guard held it.

        gitmem runs show 5d1c09af
    """
    _answer(call, call.memory.run(run))


def approve(
    call: Call,
    run: RunId,
    entries: Annotated[
        list[str] | None, Param("--entry ID", "Only this entry's change; repeatable.")
    ] = None,
) -> None:
    """Apply a held run.

    What was stored since it was held stays. With --entry, its other changes are rejected.

        gitmem runs approve 5d1c09af
        gitmem runs approve 5d1c09af --entry 77b0d4aa
    """
    _answer(call, call.memory.approve(run, entries=entries or ()))


def reject(call: Call, run: RunId) -> None:
    """Drop a held run.

    No later dream, on any machine, makes the same changes.

        gitmem runs reject 5d1c09af
    """
    _answer(call, call.memory.reject(run))


def reopen(call: Call, run: RunId) -> None:
    """Undo the rejection of a run.

    It is held again, for you to approve or reject.

        gitmem runs reopen 5d1c09af
    """
    _answer(call, call.memory.reopen(run))


def cancel(call: Call, run: RunId) -> None:
    """Stop a run that is in progress.

    Memory stays as it was.

        gitmem runs cancel 5d1c09af
    """
    _answer(call, call.memory.cancel(run))


def _answer(call: Call, run: Run) -> None:
    call.answer(run, run_lines(run, call.memory.scope), page=True)


def listing(runs: Sequence[Run], scope_name: Callable[[str], str]) -> Iterator[Line]:
    names = {scope: scope_name(scope) for scope in {run.scope for run in runs}}

    def row(run: Run) -> list[Span]:
        return [
            ("yellow", run.run),
            ("dim", ago(run.started) if run.started else ""),
            ("", run.writer or run.kind),
            ("bold", names[run.scope]),
            (_STYLES.get(run.status, ""), "rejected" if run.rejected else run.status),
            ("dim", run.model or run.backend or ""),
            ("dim", _tokens(run)),
            ("", run.error or ""),
        ]

    return table(map(row, runs))


def run_lines(run: Run, here: str) -> Iterator[Line]:
    """`here` is the scope of the call, which need not be the run's."""

    def command(*words: str) -> str:
        is_implied = run.scope == here and kinds.of(here) is kinds.PROJECT
        flag = "" if is_implied else kinds.flag_of(run.scope)
        return shlex.join(["gitmem", *words, *flag.split()])

    what = f"The {run.noun}"
    if run.status == "held":
        yield from _held(run)
    elif run.status == "failed":
        yield Line(f"{what} failed: {run.error}", hang=2)
    elif run.rejected:
        # Its first note says the same.
        yield Line(f"{what} {run.run} was rejected.")
        yield from map(Line, run.notes[1:])
        yield Line(("dim", "Undo it: "), f"gitmem runs reopen {run.run}")
    elif run.status in ("cancelled", "running"):
        yield Line(f"{what} {run.run} {'is' if run.status == 'running' else 'was'} {run.status}.")
        yield from map(Line, run.notes)
    else:
        would = f"{what} would apply" if run.dry_run else None
        nothing = f"{what} changed nothing."
        if run.notes and not (run.changes or run.rev):
            yield Line(nothing)
        done, brief = _DONE.get(run.writer or run.kind, "Done"), run.kind == "checkpoint"
        yield from outcome(run, command, done=done, would=would, nothing=nothing, brief=brief)
    if run.backend:
        used = [run.backend, run.model, _tokens(run)]
        yield Line(("dim", f"Backend: {', '.join(filter(None, used))}"))


def _held(run: Run) -> Iterator[Line]:
    state = "would be held" if run.dry_run else "is held, not applied"
    yield Line(f"The {run.noun} {state}: {tally(run.changes)}.")
    yield from (Line(("yellow", "  ! "), note, hang=4) for note in run.notes)
    yield Line()
    yield from changes(run.changes)
    if not run.dry_run:
        yield Line()
        yield Line(
            ("dim", "Apply it: "), f"gitmem runs approve {run.run}", ("dim", " [--entry ID]")
        )
        yield Line(("dim", "Drop it:  "), f"gitmem runs reject {run.run}")


def _tokens(run: Run) -> str:
    spent = run.input_tokens or run.output_tokens
    return f"{run.input_tokens:,} tokens in, {run.output_tokens:,} out" if spent else ""
