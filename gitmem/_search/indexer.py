"""Brings the index to the scopes' heads, redoing only the passages that differ."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

from tantivy import Document, Index, IndexWriter, Query, Searcher

from gitmem._entries import front_matter, grouping, index_lines, passages
from gitmem._entries.grouping import Outline
from gitmem._entries.lifetimes import Lifetime, lapsed, today
from gitmem._entries.passages import Passage, Rank
from gitmem._home.home import Home
from gitmem._home.scope import Scope, scopes
from gitmem._search import analysis, documents, ranking
from gitmem._search.documents import CONTEXT
from gitmem._store.repository import Repository
from gitmem._store.snapshot import Snapshot

_HEAP_BYTES = 32_000_000
_PLAIN_NAMES = ("memory", "index", "readme", "notes")
_LONGEST_DOCUMENT = 10_000
"""A file with more words than this is a collection, and says nothing about any one passage."""
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class File(NamedTuple):
    scope: str
    path: str
    passages: Sequence[Passage] = ()
    outline: Outline = Outline("", "")
    tags: Sequence[str] = ()


def read_file(snapshot: Snapshot, path: str) -> File:
    scope = snapshot.repository.scope.name
    for root in snapshot.file_tree(path).roots:
        tags = front_matter.tags(root.file.front)
        return File(scope, path, grouping.of_file(root, scope), grouping.outline(root), tags)
    return File(scope, path)


def update(
    home: Home, index: Index, heads: dict[Scope, str], progress: Callable[[str], object]
) -> None:
    """Index each scope as of its commit and drop those that were deleted, in one commit."""
    searcher = index.searcher()
    states = {state for state, _ in searcher.terms_with_prefix("state", "", Query.all_query())}
    writer = index.writer(_HEAP_BYTES, 1)
    try:
        existing = {scope.name for scope in (*scopes(home), *heads)}
        for name in {state.partition(" ")[0] for state in states} - existing:
            if not Scope(home, name).exists():
                writer.delete_documents_by_term("owner", name)
        behind = [each for each in heads if documents.state(each.name, heads[each]) not in states]
        for number, scope in enumerate(behind, 1):
            if number % 50 == 0:
                progress(f"Indexing scope {number:,} of {len(behind):,}")
            _update_scope(searcher, writer, Repository(scope).snapshot(heads[scope]), progress)
        writer.commit()
    finally:
        # This also gives up tantivy's own lock, which must not outlast ours.
        writer.wait_merging_threads()
    index.reload()


def in_memory(snapshots: Iterable[Snapshot] = (), files: Iterable[File] = ()) -> Searcher:
    """An index of just these states and files, which lasts for one search."""
    index = Index(documents.SCHEMA)
    index.config_reader("manual")
    empty, writer = index.searcher(), index.writer(_HEAP_BYTES, 1)
    for snapshot in snapshots:
        _update_scope(empty, writer, snapshot, str)
    for file in files:
        _update_file(empty, writer, file, is_new=True)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index.searcher()


def _update_scope(
    searcher: Searcher, writer: IndexWriter, snapshot: Snapshot, progress: Callable[[str], object]
) -> None:
    scope = snapshot.repository.scope.name
    before = documents.stored_under(searcher, scope) or {"files": {}, "lifetimes": {}}
    versions, lifetimes = snapshot.versions(), before["lifetimes"]
    paths = sorted({path for path, _ in versions.items() ^ before["files"].items()})
    for number, path in enumerate(paths):
        if number % 32 == 1:
            progress(f"Indexing file {number:,} of {len(paths):,}")
        file = read_file(snapshot, path)
        _update_file(searcher, writer, file, is_new=path not in before["files"])
        lifetimes.pop(path, None)
        if limited := passages.lifetimes(file.passages):
            lifetimes[path] = limited

    for key in (scope, CONTEXT + scope):
        writer.delete_documents_by_term("key", key)
    state = documents.state(scope, str(snapshot.commit))
    data = {"files": versions, "lifetimes": lifetimes}
    writer.add_document(_document(data, key=scope, owner=scope, state=state))
    if lifetimes:
        writer.add_document(_of_lifetimes(scope, snapshot.lifetimes(lifetimes.values())))


def _of_lifetimes(scope: str, lifetimes: list[Lifetime]) -> Document:
    """With the ids that are out of force now, and the first and last day for which that holds."""
    now = today()
    last = min((day for _, day, _ in lifetimes if day and day >= now), default="9")
    data = [scope, lifetimes, now, last, list(lapsed(lifetimes, now))]
    return _document(data, key=CONTEXT + scope, owner=scope, kind="lifetimes")


def _update_file(searcher: Searcher, writer: IndexWriter, file: File, *, is_new: bool) -> None:
    file_key, scope = documents.file_key(file.scope, file.path), file.scope
    listing = "" if is_new else documents.stored_under(searcher, file_key) or ""
    indexed, lines = documents.keys_in(listing), {}
    kept = [each for each in file.passages if each.rank != Rank.FILLER]
    is_document = sum(part.text.count(" ") for p in kept for part in p.parts) <= _LONGEST_DOCUMENT
    name = file.path.rpartition(".")[0].removeprefix("MEMORY-")
    base = "" if (base := name.rpartition("/")[2]).lower() in _PLAIN_NAMES else base
    # A collection's title is no cue for any one of its notes.
    is_one_topic = is_document and not file.path.rpartition("/")[2].startswith("MEMORY")
    file_cues = [each for each in (*file.outline, *file.tags) if each and is_one_topic]
    context = (base, *file_cues, *file.tags)
    body, length = [], 0
    for passage in kept:
        values = _encode((passage.file, 0, *passage[2:]))
        key = blake2b(f"{scope}{values}{context!a}".encode(), digest_size=10).hexdigest()
        lines[key] = passage.line
        if key in indexed and not is_document:
            continue
        terms, words = documents.passage_terms(passage)
        if is_document:
            body.append(terms)
            length += words
        if key not in indexed:
            terms += _context_terms(*context, *passage.headings)
            values += f",{_cues_and_target(passage, file_cues)}"
            writer.add_document(_of_passage(scope, file_key, key, passage, values, terms, words))
    for key in indexed - lines.keys():
        writer.delete_documents_by_term("key", key)
    if indexed:
        for key in (file_key, CONTEXT + file_key):
            writer.delete_documents_by_term("key", key)
    if not lines:
        return
    listing = "".join([f"{key}:{line} " for key, line in lines.items()])
    writer.add_document(_document(listing, key=file_key, owner=scope))
    headings = dict.fromkeys(title for each in kept for title in each.headings)
    body.append(_all_terms(" ".join(headings)) if is_document else "")
    named = _all_terms("" if name.lower() in _PLAIN_NAMES else name)
    about = _all_terms(" ".join([*file.outline, *file.tags]))
    data = [file_key, named, about, "".join(body), length]
    marked = " ".join([CONTEXT + each for each in f"{named} {about}".split()])
    fields = {"key": CONTEXT + file_key, "owner": scope, "file_terms": f"{marked} {data[3]}"}
    document = _document(data, **fields)
    document.add_float("prior", _prior(ranking.file_prior(length), next(iter(lines))))
    writer.add_document(document)


def _all_terms(text: str) -> str:
    return "".join(analysis.terms(text)) + " "


@lru_cache(maxsize=8)
def _context_terms(*names: str) -> str:
    return documents.marked(CONTEXT, *names)


def _cues_and_target(passage: Passage, file_cues: list[str]) -> str:
    """The last two values of `Indexed`, as JSON. An index's line is a cue for the file it names."""
    cues = documents.entry_cues(passage)
    line = len(passage.parts) == 1 and index_lines.read(passage.parts[0].text, passage.file)
    if line and line.is_set_off:
        return f"{_encode([*cues, line.words])},{_encode(line.file)}"
    return f'{_encode(cues + file_cues)},""'


def _of_passage(
    scope: str, file_key: str, key: str, passage: Passage, values: str, terms: str, words: int
) -> Document:
    # Most entries have no metadata, and share one table of values with their neighbours.
    distinct = {id(part.values): part.values for part in passage.parts}.values()
    standing = max([ranking.standing(each, scope) for each in distinct])
    document = Document()
    add = document.add_text
    add("key", key)
    add("owner", scope)
    add("kind", "passage")
    if any(map(_may_wait, distinct)) and (passage.is_on_request or not passage.in_force()):
        add("kind", documents.ON_REQUEST)
    if passage.is_rule:
        add("kind", documents.RULE)
    add("file", file_key)
    add("terms", terms)
    for each in distinct:
        add("type", each["type"].casefold())
    if len(passage.parts) == 1:
        add("id", f"{scope} {passage.parts[0].id}")
    for glob in passage.paths:
        add("glob", glob.encode("utf-8", "replace").decode())
    data = f'["{key}","{scope}",{_encode(terms)},{words},{standing},{values}]'
    document.add_bytes("data", data.encode())
    document.add_float("prior", _prior(ranking.prior(standing, words), key))
    document.add_float("recall_prior", _prior(documents.undiluted(words), key))
    return document


def _may_wait(values: dict[str, Any]) -> bool:
    return "on_request" in values or "out_of_force" in values


def _prior(weight: float, key: str) -> float:
    """tantivy multiplies a score by log2(2 + value). The key parts documents that would tie."""
    return float(2 ** (1 + 16 * weight * (1 + int(key[:6], 16) / 2**24 / 50)) - 2)


def _document(data: Any, **fields: str) -> Document:
    document = Document()
    for name, value in fields.items():
        document.add_text(name, value)
    document.add_bytes("data", _encode(data).encode())
    return document
