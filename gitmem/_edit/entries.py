"""Adding, changing and removing single entries."""

from collections.abc import Sequence
from dataclasses import replace

from gitmem._edit import removal
from gitmem._entries import blocks, conditions, cues, ids, lifetimes, meaning, notes
from gitmem._entries.conditions import Conditions
from gitmem._entries.draft import section_for
from gitmem._entries.metadata import KEYS, MetadataChange, changed, checked, listed_ids, quoted
from gitmem._entries.tree import Node
from gitmem._history import rollback
from gitmem._home import kinds
from gitmem._privacy.scrubber import Scrubber
from gitmem._short import short_id
from gitmem._store import lookup, paths, scrubbing
from gitmem._store.edit import Edit, rivals, settled
from gitmem._store.merging import Merge
from gitmem._store.message import CommitSpec
from gitmem._store.paths import MAIN_FILE, file_name, topic_file
from gitmem._store.snapshot import Snapshot
from gitmem._store.transaction import Transaction
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput, NotFound
from gitmem.records import Entry, Outcome


def add(
    workspace: Workspace,
    text: str,
    metadata: MetadataChange,
    topic: str | None,
    section: str | None,
    file: str | None,
    supersedes: str | None,
    reason: str | None,
    when: str | None = None,
) -> Entry:
    files = scrubbing.Files(workspace.scope).for_kind(workspace.kind)
    _require_harmless(files, topic, file, metadata.get("type"))
    # Scrubbed here, and not only on commit, so that the entry's id is no hash of the secret.
    typed, scrubber = (section, text, reason, when), files.scrubber_of(file or MAIN_FILE)
    text = blocks.clean(scrubber.clean(text))
    section = section and scrubber.clean(section)
    metadata = {**metadata, **_cues(workspace, scrubber, when)}
    if topic is not None and file is not None:
        raise InvalidInput("a topic and a file were both given", "a topic names a file; give one")
    in_session = workspace.scope.kind is kinds.SESSION
    headings: tuple[str, ...] = () if in_session else (section_for(metadata.get("type")),)
    if section is not None:
        title = blocks.clean(section).lstrip("# ") if section.strip() else ""
        headings = (" ".join(title.split()),) if title else ()
    name = topic_file(topic, ()) if topic is not None else file
    name = file_name(name or ("notes.md" if in_session else MAIN_FILE), ())
    with workspace.writing() as work:
        path = file_name(name, work.head.files)
        if supersedes is not None:
            metadata = {
                **metadata,
                "supersedes": lookup.find(work.head, supersedes, workspace.name).id,
            }
        claim = ids.of_text(text)
        edit = Edit(
            work.head,
            workspace.name,
            files={path, *work.head.holders(claim)},
            about=lambda block: block.claim == claim or block.text == text,
        )
        applies = conditions.of_entry(changed({}, metadata), edit.target(path).conditions())
        same = [
            node
            for node in edit.holding(text)
            if (file is None or node.path == path)
            and _is_same_note(node, headings, applies, is_placed=section is not None)
        ]
        if same and metadata.get("supersedes") == same[0].id:
            raise InvalidInput("an entry cannot supersede itself", "give the new text")
        if same and supersedes is not None:
            edit = Edit(work.head, workspace.name, files=work.head.files)
            same = [edit.node(same[0].id)]
            metadata = {**metadata, "supersedes": _reinstate(edit, same[0], metadata["supersedes"])}
        if same and workspace.agent:
            metadata = {**metadata, "when": _with_more_cues(same[0], metadata)}
        if same:
            id = edit.change(same[0], metadata={**_renewal(same[0]), **metadata})
        else:
            id = edit.add(text, metadata, path, headings)
        removal.require_undisturbed(workspace, edit)
        _keep_original(workspace, scrubber, path, *typed)
        commit(workspace, work, edit, reason, text)
        return _entry(workspace, work.head, id)


def _is_same_note(node: Node, headings: Sequence[str], when: Conditions, is_placed: bool) -> bool:
    """For an entry that has the new text. `is_placed` says that the caller named the heading."""
    if node.lead_in or meaning.verdict_on(node) or meaning.conditions_of(node) != when:
        return False
    if is_placed:
        return node.section[-1:] == tuple(headings)
    return meaning.words_in_place(node) == notes.words_in_place(
        node.block.text, tuple(headings), ()
    )


def _cues(workspace: Workspace, scrubber: Scrubber, when: str | None) -> MetadataChange:
    """A person is told what is wrong with cues. An agent's note is stored without the bad ones."""
    if when is None:
        return {}
    given, when = when, scrubber.clean(when)
    if not workspace.agent or cues.is_none(when):
        return checked(when=when)
    kept = cues.usable(scrubber.clean(scrubbing.unmarked_cues(given)))
    if not cues.covers(kept, when):
        workspace.warn(
            f"some cues were left out; give at most {cues.MOST_BY_MODEL} short phrases of plain "
            "words, with ; between them"
        )
    return {"when": quoted(kept)} if kept else {}


def _with_more_cues(node: Node, metadata: MetadataChange) -> str | None:
    """An agent that stores a note again has not seen its cues, so it takes none of them away."""
    old = node.block.value("when")
    new = cues.extended(old, KEYS["when"].value(metadata.get("when")))
    is_kept = new == old or node.block.value("pin")
    return node.block.metadata.get("when") if is_kept else quoted(new)


def _renewal(node: Node) -> MetadataChange:
    """To store an expired note again says that it holds again."""
    expires = node.block.value("expires")
    return {"expires": None} if expires and expires < lifetimes.today() else {}


def _reinstate(edit: Edit, node: Node, replaced: str | None) -> str:
    """Reverse a decision: nothing supersedes this entry any more. Returns what it supersedes."""
    for other in edit.tree.entries:
        older = listed_ids(other.block.value("supersedes"))
        rest = [id for id in older if not node.id.startswith(id)]
        if rest != older and other is not node:
            edit.change(other, metadata={"supersedes": ",".join(rest) or None})
    return ",".join(listed_ids(node.block.value("supersedes"), replaced))


def edit(
    workspace: Workspace,
    id: str,
    text: str | None,
    metadata: MetadataChange,
    topic: str | None,
    reason: str | None,
    base: str | None,
    when: str | None = None,
) -> Entry:
    files, typed = scrubbing.Files(workspace.scope).for_kind(workspace.kind), text
    _require_harmless(files, topic, metadata.get("type"))
    if text is not None:
        text = blocks.clean(files.scrubber.clean(text))
    _require_scope(workspace, id)
    with workspace.writing() as work:
        seen = work.head
        if base is not None:
            seen = lookup.state(work.history, base, workspace.name)
        path = None if topic is None else topic_file(topic, seen.files)
        if path:
            edit = Edit(seen, workspace.name, [id], [path])
        else:
            edit = Edit(seen, workspace.name, [id], about=lookup.named([id]))
        node = edit.node(id)
        if node.block.value("gate") and metadata.get("pin", "") is None and not workspace.agent:
            raise InvalidInput(
                f"{short_id(node.id)} has a gate, and so stays pinned",
                f"`gitmem enforce {short_id(node.id)} --off{workspace.flag(work.scope)}` lifts it",
            )
        scrubber = files.scrubber_of(node.path)
        metadata = {**metadata, **_cues(workspace, scrubber, when)}
        _keep_original(workspace, scrubber, node.path, typed, reason, when)
        if typed is not None:
            text = blocks.clean(scrubber.clean(typed))
        id = edit.change(node, text, metadata)
        if path:
            edit.move(node, path)
        if path and text is None and not metadata:
            removal.require_undisturbed(workspace, edit)
        if seen.commit == work.head.commit:
            commit(workspace, work, edit, reason, text)
            return _entry(workspace, work.head, id)
        merged = Merge(seen, work.head, edit.result()).run()
        deltas = work.commit(merged.snapshot, CommitSpec(workspace.kind, reason=reason)).deltas
        if merged.conflicts:
            workspace.warn("the entry changed meanwhile, so both versions stay: `gitmem conflicts`")
        made = [delta.after for delta in deltas if delta.after]
        ours = [each for each in made if each.block.text == text] or made
        return _entry(workspace, work.head, ours[0].id if ours else id)


def forget(workspace: Workspace, wanted: Sequence[str], reason: str | None) -> Outcome:
    if not wanted:
        return Outcome(rev=None)
    _require_scope(workspace, wanted[0])
    with workspace.writing() as work:
        edit = removal.prepare(workspace, work.head, wanted, "forget")
        outcome = commit(workspace, work, edit, reason)
        return replace(outcome, notes=tuple(removal.aftermath(edit, work.head, wanted)))


def forget_all(workspace: Workspace, reason: str | None) -> Outcome:
    if not workspace.scope.exists():
        return Outcome(rev=None)
    with workspace.writing() as work:
        files = set(filter(paths.is_markdown, work.head.files)) - work.worktree.skipped.keys()
        note = CommitSpec(workspace.kind, "Forget everything", reason=reason)
        return work.commit(work.head.changed(dict.fromkeys(files)), note).outcome(work.scope)


def resolve(workspace: Workspace, id: str, base: str | None) -> Entry:
    _require_scope(workspace, id)
    with workspace.writing() as work:
        edit = Edit(work.head, workspace.name, files=work.head.files)
        winner = edit.node(id)
        if "conflict" not in winner.block.metadata:
            raise InvalidInput(
                f"entry {short_id(winner.id)} has no rivals",
                "`gitmem conflicts` lists those that do",
            )
        if base is not None:
            _require_shown(winner, edit, lookup.state(work.history, base, workspace.name))
        for node in rivals(winner, edit.tree.entries):
            edit.remove(node, f"lost to {short_id(winner.id)}")
        id = edit.change(winner, metadata=settled(winner, edit))
        summary = f"Settle a conflict: {winner.block.text}"
        work.commit(edit.result(), CommitSpec(workspace.kind, summary, edit.operations))
        return _entry(workspace, work.head, id)


def _require_shown(winner: Node, edit: Edit, seen: Snapshot) -> None:
    shown = {(node.id, node.block.text) for node in seen.in_conflict()}
    versions = (winner, *rivals(winner, edit.tree.entries))
    if any((node.id, node.block.text) not in shown for node in versions):
        raise InvalidInput(
            "this conflict has changed since you looked, so nothing was dropped",
            "look at its versions as they are now",
        )


def _keep_original(workspace: Workspace, scrubber: Scrubber, path: str, *typed: str | None) -> None:
    """Say what is redacted. A person's words exist nowhere else, so they go to the quarantine."""
    words = [text for text in typed if text]
    if kinds := [kind for text in words for kind in scrubber.scrub(text).kinds]:
        data = "\n\n".join(words).encode("utf-8", "replace")
        kept = None if workspace.agent else scrubbing.quarantine(workspace.scope, path, data)
        workspace.warn(scrubbing.told(kinds, "the text", kept, to_model=bool(workspace.agent)))


def _require_harmless(files: scrubbing.Files, *names: str | None) -> None:
    for name in filter(None, names):
        if found := files.scrubber.find(name):
            raise InvalidInput(
                f"a topic, file or type cannot hold what is redacted ({found[0].kind})",
                "choose another name",
            )


def _require_scope(workspace: Workspace, id: str) -> None:
    """A mistyped id must not leave an empty scope behind."""
    if not workspace.scope.exists():
        raise NotFound(f'no entry "{id[:80]}" in {workspace.name}', "nothing is stored there yet")


def commit(
    workspace: Workspace, work: Transaction, edit: Edit, reason: str | None, text: str | None = None
) -> Outcome:
    """An agent that stores `text` is told if a person has just taken those words out."""
    is_agents = text and edit.operations and workspace.agent
    against = rollback.taken_out(work.history, text) if text and is_agents else None
    spec = CommitSpec(
        workspace.kind,
        None,
        edit.operations,
        reason,
        {"Again": against.id[:12] if against else None},
    )
    done = work.commit(edit.result(), spec).outcome(work.scope)
    if against:
        why = next((f" ({op.reason})" for op in against.operations if op.reason), "")
        workspace.warn(
            f"the user took these words out of memory on {against.record().time[:10]}{why}; they "
            "are stored again and flagged for review, so remove them unless the user asked for this"
        )
    return done


def _entry(workspace: Workspace, snapshot: Snapshot, id: str) -> Entry:
    return lookup.find(snapshot, id, workspace.name).record(snapshot.repository.scope.name)
