"""Taking in markdown files from elsewhere, as often as a person likes, without duplicates."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from gitmem._api.context import Context, Path
from gitmem._api.sources import read_source
from gitmem._entries import blocks, document, ids
from gitmem._entries.diff import Operation
from gitmem._entries.document import Document
from gitmem._entries.draft import Draft
from gitmem._entries.match import match
from gitmem._entries.tree import Node, Tree
from gitmem._store import disk
from gitmem._store.history import History
from gitmem._store.labels import file_name
from gitmem._store.merging import Merge
from gitmem._store.message import Note
from gitmem._store.redaction import scrubbing
from gitmem._store.scope import Scope
from gitmem._store.snapshot import Snapshot
from gitmem.records import Outcome


def import_notes(context: Context, path: Path, dry_run: bool) -> Outcome:
    source = os.path.realpath(os.path.expanduser(path))
    files = scrubbing.Files(context.scope)
    documents = read_source(os.fspath(path), context.warn, partial(_scrub, context, files))
    return take_in(context, context.scope, source, documents, dry_run, files)


def take_in(
    context: Context,
    scope: Scope,
    source: str,
    documents: Mapping[str, Document],
    dry_run: bool,
    files: scrubbing.Files | None = None,
) -> Outcome:
    """`source` names where the documents came from, so that a later import can follow its edits."""
    documents = dict(_scrubbed(context, files or scrubbing.Files(scope), documents))
    context.progress(f"Importing into {context.name_of(scope)}")
    record = context.home.state("imports", f"{ids.derive(scope.name, source)}.json")
    if dry_run:
        with context.reading(scope) as history:
            plan = _Import(history, documents, disk.read_json(record))
            deltas = history.state().diff(plan.state, plan.operations)
            return plan.outcome(
                Outcome(rev=None, changes=tuple(d.record(scope.name) for d in deltas))
            )
    with context.writing(scope) as work:
        plan = _Import(work.history, documents, disk.read_json(record))
        note = Note("import", f"Import {os.path.basename(source)}", plan.operations)
        done = work.commit(plan.state, note).outcome(scope)
        with suppress(OSError):
            disk.write_json(record, {"texts": " ".join(sorted(plan.texts))}, durable=False)
    return plan.outcome(done)


def _scrubbed(
    context: Context, files: scrubbing.Files, documents: Mapping[str, Document]
) -> Iterator[tuple[str, Document]]:
    """Before they are compared with memory, where an earlier import left them redacted."""
    for name, parsed in documents.items():
        if files.scrubber.find(name):
            context.warn(f"skipped {files.scrubber.clean(name)}: its name holds a secret")
            continue
        data = _scrub(context, files, name, parsed.data)
        yield name, parsed if data == parsed.data else document.parse(data)


def _scrub(context: Context, files: scrubbing.Files, name: str, data: bytes) -> bytes:
    context.progress(f"Reading {files.scrubber.clean(name)}")
    data, kinds = files.data(name, data)
    if kinds:
        context.warn(scrubbing.told(kinds, files.scrubber.clean(name)))
    return data


class _Import:
    def __init__(
        self, history: History, documents: Mapping[str, Document], record: Mapping[str, object]
    ) -> None:
        head = self.state = history.state()
        self.operations: list[Operation] = []
        self._scope = history.repository.scope.name
        self._earlier = set(str(record.get("texts", "")).split())
        """Hashes of the texts that this source held at its last import."""
        self._removed: list[Node] = []
        self._differing: list[Node] = []
        spelled = {name.casefold(): name for name in head.files}
        source = Tree({
            file_name(name, [spelled.get(name.casefold(), name)]): parsed
            for name, parsed in documents.items()
        })  # fmt: skip
        self.texts = {ids.of_text(node.block.text) for node in source.entries}
        taken = self._follow_edits(source)
        self._add(source, taken | self._known(source, taken, head, history.departed()))

    def _follow_edits(self, source: Tree) -> set[Node]:
        """An entry reworded in the source is reworded here, unless it was edited here too."""
        here = self.state.tree(source.files.keys() & self.state.files.keys())
        draft, taken = Draft(here), set()
        pairs = match(here, source).old_of if self._earlier else {}
        for new in source.entries:
            old = pairs.get(new)
            if not old or ids.of_text(new.block.text) in self._earlier:
                continue
            if ids.of_text(old.block.text) in self._earlier - self.texts:
                meta = {**old.block.meta, **new.block.meta}
                block = blocks.entry(new.block.text, meta, new.block)
                draft.replace(old, block)
                self.operations.append(Operation("changed", block.claim, (old.id,)))
                taken.add(new)
        self.state = self.state.changed(draft.files())
        return taken

    def _known(
        self, source: Tree, taken: set[Node], head: Snapshot, departed: set[str]
    ) -> set[Node]:
        present = head.tree().entries
        claims = {node.block.claim for node in present}
        texts = {ids.of_text(node.block.text) for node in present}
        known = set()
        for node in (node for node in source.entries if node not in taken):
            text = ids.of_text(node.block.text)
            if text not in texts and node.block.claim not in claims:
                if node.block.claim not in departed:
                    continue
                self._removed.append(node)
            elif text not in texts and text not in self._earlier:
                self._differing.append(node)
            known.add(node)
        return known

    def _add(self, source: Tree, known: set[Node]) -> None:
        """What is known serves as the base, so that each new entry lands beside its neighbours."""
        new = [node for node in source.entries if node not in known]
        growing, present = {node.path for node in new}, self.state.files.keys()
        shared = growing & present
        if shared:
            empty = self.state.repository.snapshot(None)
            base = _only(source, known, frame=False)
            merged = Merge(
                empty.changed({path: base[path] for path in shared}),
                empty.changed({path: self.state.document(path) for path in shared}),
                empty.changed({path: source.files[path] for path in shared}),
            ).run(prefer_ours=True)
            files = merged.snapshot.files
            self.state = self.state.changed({p: merged.snapshot.data(files[p]) for p in files})
        spent = {node.path for node in known} - growing
        fresh = _only(source, set(new), frame=True)
        self.state = self.state.changed({p: fresh[p] for p in fresh.keys() - present - spent})

    def outcome(self, done: Outcome) -> Outcome:
        notes = []
        if self._removed:
            notes.append(
                f"{len(self._removed)} of the source's entries had been removed or reworded here, "
                "and were left out; `gitmem blame ID` shows the revision to roll back."
            )
        if self._differing:
            notes.append(f"{len(self._differing)} of the source's entries read differently here.")
        kept = tuple(node.record(self._scope) for node in (*self._removed, *self._differing))
        return replace(done, kept=kept, notes=tuple(notes))


def _only(source: Tree, entries: set[Node], *, frame: bool) -> dict[str, Document]:
    """The files with these entries alone. `frame` keeps the headings that never held any."""
    needed = {each for node in entries for each in (node, *node.ancestors())}
    held = {each for node in source.entries for each in (node, *node.ancestors())}
    draft, emptied = Draft(source), held - needed
    for node in source.nodes:
        is_frame = node not in held and (frame or not node.block.level)
        if node.parent and node not in needed and not (is_frame and node.parent not in emptied):
            draft.remove(node)
    return draft.files()
