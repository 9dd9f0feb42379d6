"""Import: a copy of notes from elsewhere, which follows its source and keeps edits made here."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from gitmem._edit import conventions
from gitmem._edit.imported import Imported
from gitmem._edit.sources import Reader, Source
from gitmem._entries import blocks, document, ids, meaning
from gitmem._entries.diff import Operation
from gitmem._entries.document import Document
from gitmem._entries.draft import Draft
from gitmem._entries.match import match
from gitmem._entries.tree import Node, Tree
from gitmem._home import kinds, trace
from gitmem._home.scope import Scope
from gitmem._privacy.findings import placeholder
from gitmem._store import armed, scrubbing, side_effects
from gitmem._store.history import History
from gitmem._store.merging import Merge
from gitmem._store.message import CommitSpec
from gitmem._store.purge_log import PurgeLog
from gitmem._store.snapshot import Snapshot
from gitmem._store.worktree import blob_id
from gitmem._workspace import Path, Workspace
from gitmem.records import Outcome


def import_notes(workspace: Workspace, path: Path, dry_run: bool) -> Outcome:
    given = os.path.abspath(os.path.expanduser(path))
    root = os.path.join(os.path.realpath(os.path.dirname(given)), os.path.basename(given))
    if twin := _imported_twin(workspace, root):
        done = import_notes(workspace, twin, dry_run)
        note = f"It says the same as {twin}, which was imported, so that is followed in its place."
        return replace(done, notes=(*done.notes, note))
    files = scrubbing.Files(workspace.scope)
    reader = Reader(
        checkout_of(workspace), workspace.warn, partial(_scrub, workspace, files, dry_run)
    )
    found = reader.read(os.fspath(path))
    root = os.path.realpath(root) if os.path.isdir(root) else root
    return take_in(workspace, workspace.scope, root, found, dry_run, files)


def _imported_twin(workspace: Workspace, path: str) -> str | None:
    """A project often has one guide under the names of several clients."""
    checkout = checkout_of(workspace)
    record = Imported(workspace.scope, checkout)
    if not checkout or record.has(path):
        return None
    return conventions.twin_of(path, record.sources(), checkout)


def files_of(workspace: Workspace, path: str) -> list[str]:
    """Those that an import would read. It says nothing, and changes nothing."""
    files = scrubbing.Files(workspace.scope)
    reader = Reader(checkout_of(workspace), str, lambda name, data: files.data(name, data)[0])
    return [each.path for each in reader.read(path).values() if each.document]


def checkout_of(workspace: Workspace) -> str | None:
    checkout = workspace.project.checkout if workspace.scope.kind is not kinds.GLOBAL else None
    return checkout.worktree if checkout else None


def take_in(
    workspace: Workspace,
    scope: Scope,
    root: str,
    found: Mapping[str, Source],
    dry_run: bool,
    files: scrubbing.Files | None = None,
) -> Outcome:
    """`root` is the file or folder that was named, and `found` what was read there."""
    workspace.progress(f"Importing into {workspace.name_of(scope)}")
    record = Imported(scope, checkout_of(workspace) if scope.name == workspace.scope.name else None)
    found = record.named(root, found)
    read = {name: each.document for name, each in found.items() if each.document}
    documents = dict(_scrubbed(workspace, files or scrubbing.Files(scope), dry_run, read))
    names = (*documents, *record.gone(root, found))
    bases = {name: data for name in names if (data := record.base(name)) is not None}
    if dry_run:
        with workspace.reading(scope) as history:
            plan = _Import(history, documents, bases, record.earlier_texts(root))
            changes = side_effects.changes(history.state(), plan.state, plan.operations)
            return plan.outcome(Outcome(rev=None, changes=tuple(changes)))
    with workspace.writing(scope) as work:
        plan = _Import(work.history, documents, bases, record.earlier_texts(root))
        note = CommitSpec("import", f"Import {os.path.basename(root)}", plan.operations)
        done = work.commit(plan.state, note).outcome(scope)
        with trace.tolerating("recording an import", OSError):
            record.save(root, found, plan.bases)
    return plan.outcome(done)


def _scrubbed(
    workspace: Workspace, files: scrubbing.Files, dry_run: bool, documents: Mapping[str, Document]
) -> Iterator[tuple[str, Document]]:
    """Before they are compared with memory, where an earlier import left them redacted."""
    for name, parsed in documents.items():
        if files.scrubber.find(name):
            workspace.warn(f"skipped {files.scrubber.clean(name)}: its name holds a secret")
            continue
        data = _scrub(workspace, files, dry_run, name, parsed.data)
        yield name, parsed if data == parsed.data else document.parse(data)


def _scrub(
    workspace: Workspace, files: scrubbing.Files, dry_run: bool, name: str, data: bytes
) -> bytes:
    workspace.progress(f"Reading {(shown := files.scrubber.clean(name))}")
    clean, kinds = files.data(name, data)
    if kinds:
        kept = None
        # What was purged is not copied back into the store by the next import of its source.
        if not (dry_run or workspace.agent or shown != name or set(kinds) == {"purged"}):
            workspace.home.create()
            kept = scrubbing.quarantine(files.scope, name, files.without_purged(data))
        workspace.warn(scrubbing.told(kinds, shown, kept))
    return clean


class _Import:
    def __init__(
        self,
        history: History,
        documents: Mapping[str, Document],
        bases: Mapping[str, bytes],
        earlier: set[str],
    ) -> None:
        """`bases` are the files at their last import. Without them, `earlier` has hashes."""
        head = self.state = history.state()
        self.operations: list[Operation] = []
        self._scope, self._earlier = history.repository.scope.name, earlier
        spelled = {name.casefold(): name for name in head.files}

        def tree(files: Mapping[str, Document]) -> Tree:
            return Tree({spelled.get(name.casefold(), name): each for name, each in files.items()})

        source, base = tree(documents), tree({n: document.parse(d) for n, d in bases.items()})
        forgotten, own = _past(history)
        # A history that holds none of it, as after the scope was deleted, has not forgotten it.
        is_related = any(commit.kind == "import" for commit in history.walk())
        base = base if is_related else Tree({})
        before = {node.block.claim for node in base.entries}
        unwanted = forgotten - before
        wanted = _without(source, lambda n: n.block.claim in unwanted or _was_purged(n))
        self.bases = {name: wanted[spelled.get(name.casefold(), name)] for name in documents}
        """For the next import. They lack what was purged."""
        first = {name: each for name, each in wanted.items() if name not in base.files}
        self._follow(base, {name: each for name, each in wanted.items() if name in base.files}, own)
        new = {name: each for name, each in first.items() if name not in head.files}
        self._bare = [name for name, each in new.items() if not _has_entries(each)]
        self.state = self.state.changed({n: new[n] for n in new.keys() - self._bare})
        if fused := {name: each for name, each in first.items() if name in head.files}:
            self._fuse(Tree(fused), head, own)
        # A cloned project's guide must not bring a gate with it.
        self.state = armed.put_back(head, self.state)
        now = self.state.tree()
        texts, claims = {n.block.text for n in now.entries}, {n.block.claim for n in now.entries}
        imported = before | earlier
        self._left_out = [
            node
            for node in source.entries
            if node.block.text not in texts
            and (node.block.claim not in claims or node.block.claim not in imported)
        ]

    def _follow(self, base: Tree, sources: Mapping[str, Document], own: set[str]) -> None:
        """A file that is still as it was imported is replaced, and the others are merged."""
        files = self.state.files
        same = {n for n, each in base.files.items() if files.get(n) == blob_id(each.data)}
        self.state = self.state.changed({name: sources.get(name) for name in same})
        rest = [
            n
            for n, each in base.files.items()
            if n not in same and (n not in sources or sources[n].data != each.data)
        ]
        if rest:
            # What a person had stored before the source said it too is theirs, and stays.
            empty = self.state.repository.snapshot(None)
            old, new = (
                empty.changed(
                    _without(
                        Tree({n: side[n] for n in rest if n in side}),
                        lambda n: n.block.claim in own,
                    )
                )
                for side in (base.files, sources)
            )
            self.state = Merge(old, self.state, new, thorough=True).run(prefer_ours=True).snapshot

    def _fuse(self, source: Tree, head: Snapshot, own: set[str]) -> None:
        """With no base, into files that the scope has already."""
        outdated = self._earlier - {ids.of_text(node.block.text) for node in source.entries}
        taken = self._follow_edits(source, outdated)
        dropped = outdated - own
        here = self.state.tree(source.files)
        self.state = self.state.changed(
            _without(
                here, lambda n: n.path in source.files and ids.of_text(n.block.text) in dropped
            )
        )
        self._add(source, taken | self._known(source, taken, head))

    def _follow_edits(self, source: Tree, outdated: set[str]) -> set[Node]:
        """An entry reworded in the source is reworded here, unless it was edited here too."""
        here = self.state.tree(source.files.keys() & self.state.files.keys())
        draft, taken = Draft(here), set()
        pairs = match(here, source, cautious=True).old_of if self._earlier else {}
        for new in source.entries:
            old = pairs.get(new)
            if not old or ids.of_text(new.block.text) in self._earlier:
                continue
            if ids.of_text(old.block.text) in outdated:
                metadata = {**old.block.metadata, **new.block.metadata}
                block = blocks.entry(new.block.text, metadata, new.block)
                draft.replace(old, block)
                self.operations.append(Operation("changed", block.claim, (old.id,)))
                taken.add(new)
        self.state = self.state.changed(draft.files())
        return taken

    def _known(self, source: Tree, taken: set[Node], head: Snapshot) -> set[Node]:
        """A fact is known if memory has it anywhere; all else, only in its own file and place."""
        here = head.tree()
        claims = {node.block.claim for node in here.entries}
        texts = {ids.of_text(node.block.text) for node in here.entries}
        facts = {_fact(node) for node in here.entries if node.stands_alone}
        same_files = Tree({path: here.files[path] for path in source.files.keys() & here.files})
        placed = match(same_files, source, cautious=True).old_of
        known = set()
        for node in (node for node in source.entries if node not in taken):
            text = ids.of_text(node.block.text)
            if text not in texts and node.block.claim not in claims:
                continue
            is_new = text in texts and text not in self._earlier and not node.block.stamped
            is_fact = node.stands_alone and _fact(node) in facts
            if is_fact or node in placed or not is_new:
                known.add(node)
        return known

    def _add(self, source: Tree, known: set[Node]) -> None:
        """What is known serves as the base, so that each new entry lands beside its neighbours."""
        if shared := {node.path for node in source.entries if node not in known}:
            empty = self.state.repository.snapshot(None)
            base = _only(source, known)
            merged = Merge(
                empty.changed({path: base[path] for path in shared}),
                empty.changed({path: self.state.document(path) for path in shared}),
                empty.changed({path: source.files[path] for path in shared}),
            ).run(prefer_ours=True)
            files = merged.snapshot.files
            self.state = self.state.changed({p: merged.snapshot.data(files[p]) for p in files})

    def outcome(self, done: Outcome) -> Outcome:
        note = (
            f"{len(self._left_out)} of the source's entries were removed or reworded here, and "
            "stay that way; `gitmem blame ID` shows the revision to roll back."
        )
        kept = tuple(node.record(self._scope) for node in self._left_out)
        bare = f"No entries of their own, so not copied: {', '.join(self._bare)}."
        notes = (text for text, some in ((note, kept), (bare, self._bare)) if some)
        return replace(done, kept=kept, notes=tuple(notes))


def _was_purged(node: Node) -> bool:
    """Whether only a placeholder is left of it. One that introduces other entries has to stay."""
    return node.block.text.strip() == placeholder("purged") and not node.is_lead_in


def _fact(node: Node) -> object:
    """The same note, in whatever file."""
    return meaning.words_in_place(node), meaning.conditions_of(node)


def _past(history: History) -> tuple[set[str], set[str]]:
    """The ids that something other than an import took away, and those that it first stored."""
    latest: dict[str, bool] = {}
    own: dict[str, bool] = {}
    for commit in history.walk():
        is_other = commit.kind != "import"
        for id in commit.trailers.get("Purged-Entries", "").split():
            latest.setdefault(id, True)
        for op in commit.operations:
            for id in op.ids:
                latest.setdefault(id, is_other and (op.op == "removed" or id != op.id))
            if op.op == "added":
                own[op.id] = is_other
    scope = history.repository.scope
    for purge in PurgeLog(scope.home).withheld_from(scope.name):
        latest |= dict.fromkeys(set(purge.entries) - latest.keys(), True)
    held = set(history.state().claimed())
    return {id for id in latest if latest[id]} - held, {id for id in own if own[id]} & held


def _without(tree: Tree, is_unwanted: Callable[[Node], bool]) -> dict[str, Document]:
    draft = Draft(tree)
    for node in filter(is_unwanted, tree.entries):
        draft.remove(node)
    return draft.files()


def _has_entries(parsed: Document) -> bool:
    return any(block.claim for block in parsed.blocks)


def _only(source: Tree, entries: set[Node]) -> dict[str, Document]:
    """The files with these entries alone."""
    needed = {each for node in entries for each in (node, *node.ancestors())}
    held = {each for node in source.entries for each in (node, *node.ancestors())}
    draft, emptied = Draft(source, is_bare=True), held - needed
    for node in source.nodes:
        is_frame = node not in held and not node.block.level
        if node.parent and node not in needed and not (is_frame and node.parent not in emptied):
            draft.remove(node)
    return draft.files()
