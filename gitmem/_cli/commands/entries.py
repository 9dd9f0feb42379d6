"""Commands that store, change, remove and list entries."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

from gitmem import _cli
from gitmem._cli import completion, terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import Param, Reason, TypeFilter
from gitmem._cli.text import Line, count
from gitmem._cli.views import entries as view
from gitmem._cli.views import suggestions
from gitmem._cli.views.outcomes import outcome
from gitmem._short import short_id
from gitmem.errors import GitmemError
from gitmem.records import Entry, Outcome

Type = Annotated[
    str | None, Param("--type T", "Such as rule, decision, context or fact.", completion.types)
]
Topic = Annotated[str | None, Param("--topic NAME", "File it in MEMORY-NAME.md.")]
Confidence = Annotated[float | None, Param("--confidence X", "How sure it is, from 0 to 1.")]
Importance = Annotated[float | None, Param("--importance X", "How much it matters, from 0 to 1.")]
Expires = Annotated[
    str | None, Param("--expires DATE", "The day it stops being true, as YYYY-MM-DD, or never.")
]
Paths = Annotated[
    list[str] | None,
    Param("--paths GLOB", "It applies to these files of the project; repeatable, or none."),
]
When = Annotated[
    str | None,
    Param("--when CUES", "What you would type when it is needed, with ; between phrases; or none."),
]


def add(
    call: Call,
    text: Annotated[str, Param("TEXT", "What to remember; - reads it from stdin.")],
    type: Type = None,
    topic: Topic = None,
    section: Annotated[str | None, Param("--section HEADING", "The heading to go under.")] = None,
    file: Annotated[
        str | None, Param("--file FILE", "The file to go in.", completion.files)
    ] = None,
    confidence: Confidence = None,
    importance: Importance = None,
    expires: Expires = None,
    supersedes: Annotated[
        str | None, Param("--supersedes ID", "The entry that this one replaces.", completion.ids)
    ] = None,
    pin: Annotated[bool, Param("--pin", "Protect it from dreams.")] = False,
    paths: Paths = None,
    when: When = None,
    reason: Reason = None,
) -> None:
    """Store an entry.

    Its type chooses its section. Adding a text that is already there stores nothing new. It
    names the entries that say nearly the same, or the opposite, and leaves them as they are.

        gitmem add "Run migrations before the test suite." --type rule --pin
        gitmem add "Never edit these by hand." --type rule --paths 'api/generated/**'
        gitmem add "Bump the version, then push a tag." --when "ship it; cut a release"
        gitmem add -g "I prefer tabs in Makefiles only."
        git log -1 --format=%B | gitmem add - --topic releases
    """
    entry = call.memory.add(
        terminal.read_text(text),
        type=type,
        topic=topic,
        section=section,
        file=file,
        confidence=confidence,
        importance=importance,
        expires=expires,
        supersedes=supersedes,
        pin=pin,
        paths=paths or None,
        when=when,
        reason=reason,
    )
    call.answer(entry, chain(view.stored("Stored in", entry), _similar(call, entry)))


def _similar(call: Call, entry: Entry) -> Iterator[Line]:
    try:
        others = call.memory.similar(entry.id)
    except GitmemError:
        return  # The entry was stored, though another process may have changed it since.
    if not others:
        return
    yield Line()
    yield Line("These may say the same, or the opposite:")
    for other in others:
        yield from view.entry_block(other)
        if other.scope != entry.scope:
            yield Line(("dim", f"{'':12}in {call.memory.scope_name(other.scope)}"))
    if any(other.scope == entry.scope for other in others):
        yield Line(("dim", "If one no longer holds: "), call.command("forget", "ID"))


def edit(
    call: Call,
    id: Annotated[str | None, Param("ID", "The entry to change.", completion.ids)] = None,
    text: Annotated[str | None, Param("--text TEXT", "Its new text; - reads stdin.")] = None,
    pin: Annotated[bool | None, Param("--pin/--no-pin", "Protect it from dreams, or stop.")] = None,
    type: Type = None,
    topic: Topic = None,
    confidence: Confidence = None,
    importance: Importance = None,
    expires: Expires = None,
    paths: Paths = None,
    when: When = None,
    reason: Reason = None,
    file: Annotated[
        str | None, Param("--file FILE", "With no ID: open this, not MEMORY.md.", completion.files)
    ] = None,
) -> None:
    """Change an entry, or open a file in your editor.

    With an ID and no change given, the editor opens on that entry's text. What you save is
    merged with whatever was stored while the editor was open. If it cannot be stored, the draft
    is kept and its path is printed.

        gitmem edit
        gitmem edit 77b0d4aa --text "Tests need Postgres 16 on port 5433."
        gitmem edit 77b0 --pin --expires never
    """
    fields: dict[str, Any] = {
        "text": text,
        "pin": pin,
        "type": type,
        "topic": topic,
        "confidence": confidence,
        "importance": importance,
        "expires": expires,
        "paths": paths or None,
        "when": when,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    if id is None:
        if given or reason:
            flag = next(iter(given), "reason")
            raise WrongCall(f"--{flag} needs an entry's ID", "`gitmem list` shows the ids")
        _edit_file(call, file or view.MAIN_FILE)
    elif file is not None:
        raise WrongCall("--file opens a whole file, so it takes no ID", "to move, use --topic")
    elif given:
        if text is not None:
            given["text"] = terminal.read_text(text)
        entry = call.memory.edit(id, **given, reason=reason)
        call.answer(entry, view.stored("Stored in", entry))
    else:
        _edit_text(call, id, reason)


def _edit_file(call: Call, file: str) -> None:
    data, base = call.memory.read_file(file)
    with _cli.editor.edited(file.replace("\\", "/").rpartition("/")[2], data) as saved:
        result = Outcome(rev=None)
        if saved != data:
            result = call.memory.save_file(file, saved, base=base)
    call.answer(result, outcome(result, call.command, done="Saved", nothing="Nothing changed."))


def _edit_text(call: Call, id: str, reason: str | None) -> None:
    _, base = call.memory.read_file(call.memory.get(id).file)
    entry = call.memory.get(id)
    verb = "Unchanged in"
    with _cli.editor.edited(f"{short_id(entry.id)}.md", f"{entry.text}\n".encode()) as saved:
        if (text := terminal.decode(saved)) != entry.text:
            entry = call.memory.edit(entry.id, text=text, reason=reason, base=base)
            verb = "Stored in"
    call.answer(entry, view.stored(verb, entry))


def forget(
    call: Call,
    ids: Annotated[list[str] | None, Param("ID...", "The entries.", completion.ids)] = None,
    everything: Annotated[bool, Param("--all", "Remove every entry in the scope.")] = False,
    yes: Annotated[bool, Param("-y --yes", "Do not ask before --all.")] = False,
    reason: Reason = None,
) -> None:
    """Remove entries.

    They stay in history, so `rollback` brings them back. Other machines lose them at their
    next sync.

        gitmem forget 3f9a1c2e 77b0d4aa --reason "the service was retired"
        gitmem forget --all --yes
    """
    if bool(ids) == everything:
        raise WrongCall("forget takes either ids or --all", "`gitmem list` shows the ids")
    if ids:
        result = call.memory.forget(*ids, reason=reason)
    else:
        if not yes:
            _confirm_forgetting_all(call)
        result = call.memory.forget_all(reason=reason)
    call.answer(result, outcome(result, call.command, done="Forgot", nothing="Nothing to forget."))


def _confirm_forgetting_all(call: Call) -> None:
    what = f"all of {call.memory.name} ({count(len(call.memory.entries()), 'entry')})"
    if not terminal.interactive():
        raise GitmemError(f"forgetting {what} needs confirmation", "add --yes")
    if not terminal.confirm(f"Forget {what}, on every synced machine?"):
        raise GitmemError("cancelled; nothing was forgotten")


def list_entries(
    call: Call,
    type: TypeFilter = None,
    at: Annotated[str | None, Param("--at REV", "As they were then.", completion.revisions)] = None,
) -> None:
    """List the entries, now or as they once were.

    They come in the order of their files, under their headings.

        gitmem list --type rule
        gitmem list --at "3 days ago"
    """
    entries = call.memory.entries(type=type, at=at)
    empty = f"No {'such ' if type or at else ''}entries in {call.memory.name}."
    if not (entries or type or at or call.json):
        state = call.memory.status()
        if state.team_entries:
            given = count(state.team_entries, "entry")
            empty += f" Your agents get {given} from its team: `{call.command('list', '--team')}`."
        else:
            empty = suggestions.after(empty, state.suggestions)
    call.answer(entries, view.listing(entries), empty=empty, page=True)
