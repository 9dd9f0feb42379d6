"""The entries in force that say nearly the same as another, or the opposite."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitmem import _search
from gitmem._entries import cues, lifetimes, likeness, meaning
from gitmem._entries.blocks import Block
from gitmem._entries.tree import Node
from gitmem._home.scope import Scope
from gitmem._store import lookup, paths
from gitmem._store.snapshot import Snapshot
from gitmem._workspace import Workspace
from gitmem.records import Entry

if TYPE_CHECKING:
    from tantivy import Searcher

_MOST = 3
_FEW_FILES = 12
_MOST_LIKELY = 6
_NEAR = 0.5
_SHARED_CUES = 2
_TERSE = 3
"""A note with more terms is near no other with which it shares only one."""
_LONGEST = 2000
"""Characters. A longer entry is a document, and no other's rival."""


def to(workspace: Workspace, id: str) -> list[Entry]:
    """The nearest first, from all that agents read beside that entry."""
    own = workspace.scope
    with workspace.reading(capture=False) as history:
        node = lookup.find(history.state(), id, workspace.name)
    if len(node.block.text) > _LONGEST:
        return []
    itself = {(own.name, node.id), (own.for_agents.name, node.id)}
    scopes = workspace.agent_scopes() if own.kind.is_lasting else [own]
    note = _Note(node)
    found = [each for scope in scopes for each in _near(workspace, scope, note)]
    found.sort(key=lambda each: -each[0])
    return [entry for _, entry in found if (entry.scope, entry.id) not in itself][:_MOST]


class _Note:
    def __init__(self, node: Node) -> None:
        block = node.block
        self.path = node.path
        self.words = block.words
        self._text = block.text
        self._cues = set(cues.phrases((block.value("when") or "").casefold()))
        # A stem may end in another letter than its word does: "retry" is that of "retries".
        self._starts = {
            term.removesuffix("y") for term in likeness.terms(likeness.claim(block.text))
        }

    def nearness(self, other: Block) -> float:
        """Two notes that are needed on the same occasions are near, whatever their words."""
        if not other.claim or len(other.text) > _LONGEST:
            return 0.0
        score = likeness.nearness(self._text, other.text) if self._may_be_near(other.text) else 0.0
        if self._cues and "when" in other.metadata:
            theirs = cues.phrases((other.value("when") or "").casefold())
            if len(self._cues.intersection(theirs)) >= _SHARED_CUES:
                score = max(score, _NEAR)
        return score

    def _may_be_near(self, text: str) -> bool:
        """It spares most entries the comparison."""
        shared = sum(map(text.casefold().__contains__, self._starts))
        return shared >= (2 if len(self._starts) > _TERSE else 1)


def _likely_files(scope: Scope, state: Snapshot, note: _Note) -> list[str]:
    """Of many files, the index picks a few. Storing a note does not wait for it to catch up."""
    files = list(filter(paths.is_markdown, state.files))
    if len(files) <= _FEW_FILES:
        return files

    def read(searcher: Searcher, names: list[str]) -> set[str]:
        corpus = _search.corpus.Corpus(searcher, names, None)
        groups = _search.evidence.Request(corpus, note.words).groups()
        return {each.file for each in (corpus.candidates(groups, _MOST_LIKELY) if groups else ())}

    likely = _search.index.read_as_it_is(scope.home, scope, read) or set()
    return [path for path in files if path in likely or path in (note.path, paths.MAIN_FILE)]


def _near(workspace: Workspace, scope: Scope, note: _Note) -> Iterator[tuple[float, Entry]]:
    if not scope.head():
        return
    with workspace.reading(scope, capture=False) as history:
        state = history.state()
        scores: dict[str, float] = {}
        for path in _likely_files(scope, state, note):
            document = state.document(path)
            for block in document.blocks if document else ():
                if (score := note.nearness(block)) >= _NEAR:
                    scores[block.claim] = score
        if not scores:
            return
        lapsed = state.lapsed(lifetimes.today())
        held = (claim for claim in scores if claim not in lapsed)
        best = set(sorted(held, key=lambda claim: -scores[claim])[: 10 * _MOST])
        for node in state.having(best).entries:
            is_in_force = node.id not in lapsed and not meaning.verdict_on(node)
            if node.block.claim in best and is_in_force and not node.is_front:
                yield scores[node.block.claim], node.record(scope.name)
