"""Taking in markdown files from elsewhere, as often as a person likes, without duplicates."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from gitmem._api.context import Context, Path
from gitmem._api.sources import read_source
from gitmem._entries import blocks, ids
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
from gitmem._store.scope import Scope
from gitmem._store.snapshot import Snapshot
from gitmem.records import Outcome


def import_notes(context: Context, path: Path, dry_run: bool) -> Outcome:
    source = os.path.realpath(os.path.expanduser(path))
    documents = read_source(os.fspath(path), context.warn)
    return take_in(context, context.scope, source, documents, dry_run)


def take_in(
    context: Context, scope: Scope, source: str, documents: Mapping[str, Document], dry_run: bool
) -> Outcome:
    """`source` names where the documents came from, so that a later import can follow its edits."""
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
        draft = Draft(source)
        wanted = {each for n in source.entries if n not in known for each in n.ancestors()}
        spent = {each for node in known for each in node.ancestors()} - wanted
        for node in source.nodes:
            is_frame = node.block.kind == "other" and node.path in self.state.files
            if node.parent and (
                node in known or is_frame or not spent.isdisjoint([node, *node.ancestors()])
            ):
                draft.remove(node)
        files = draft.files()
        new = {
            root.path: files[root.path]
            for root in source.roots
            if root in wanted or (root not in spent and root.path not in self.state.files)
        }
        empty = self.state.repository.snapshot(None)
        shared = {path: new.pop(path) for path in new.keys() & self.state.files.keys()}
        if shared:
            ours = Snapshot(
                empty.repository,
                {p: self.state.files[p] for p in shared},
                None,
                self.state.unwritten,
            )
            merged = Merge(empty, ours, empty.changed(shared)).run().snapshot
            self.state = self.state.changed({p: merged.data(b) for p, b in merged.files.items()})
        self.state = self.state.changed(new)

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
