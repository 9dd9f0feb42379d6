"""Running the models, and blending their ranking by meaning with the one by words."""

import os
import time
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from gitmem._home import derived, disk, state, trace
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._search.analysis import is_latin
from gitmem._search.corpus import Corpus
from gitmem._search.query import Question
from gitmem._search.ranking import Match, drawn_together, in_order
from gitmem._search.semantic.catalog import EMBEDDER, RERANKER, TOKENIZER, WEIGHTS, Model
from gitmem.errors import StoreError

_WORDS, _MEANING = 0.3, 0.7
_LEAST_COSINE = 0.2
"""An entry that shares no word with the query must be this near to count at all."""
_GOOD_COSINE = 0.5
_SAME_COSINE = 0.999
_NEAREST = 40
_FEW_ENTRIES = 20
_RERANKED = 12
_LOWEST_RELEVANCE, _RELEVANCE_WEIGHT = -5.0, 0.25
_EMBEDDING_SECONDS = 2.0
Vectors = NDArray[np.float32]
_MOST_TOKENS = 192
_MOST_CHARACTERS = 2000
_ROW = np.dtype([("key", "S20"), ("content", "S20"), ("vector", "<f2", (384,))])
"""`key` is the entry's in the index, and `content` a digest of its text.

The first row of a file has no vector. Its key is the version of gitmem that wrote the file.
"""


def fused(
    home: Home,
    corpus: Corpus,
    question: Question,
    type: str | None,
    by_words: list[Match],
    *,
    rerank: bool,
    warn: Callable[[str], object],
) -> list[Match]:
    deadline = time.monotonic() + _EMBEDDING_SECONDS
    tables = [of_scope(Scope(home, name), corpus, deadline) for name in corpus.scopes]
    if waiting := sum(count for _, count in tables):
        warn(f"{waiting} entries were searched by words alone; `gitmem semantic setup` adds them")
    rows = np.concatenate([table for table, _ in tables])
    if not len(rows):
        return by_words
    keys = [key.decode() for key in rows["key"].tolist()]
    cosines, nearness = _compared(rows["vector"].astype(np.float32), embed(home, question.text))

    matches = {match.passage.key: Match(match.passage, {}) for match in by_words}
    near = (keys[at] for at in np.argsort(-nearness, kind="stable") if cosines[at] >= _LEAST_COSINE)
    for passage in corpus.first_of(near, type, _NEAREST):
        if is_latin(passage.text):
            matches.setdefault(passage.key, Match(passage, {}))
    meant = dict(zip(keys, nearness.tolist(), strict=True))
    worded = {match.passage.key: match.score / by_words[0].score for match in by_words}
    for key, match in matches.items():
        words = worded.get(key, 0.0)
        # What the model cannot read, or has not yet, is taken to mean what its words say.
        is_read = key in meant and is_latin(match.passage.text)
        meaning = max(meant[key], 0.0) * match.passage.standing if is_read else _GOOD_COSINE * words
        match.score = _MEANING * meaning + _WORDS * words

    ranked = drawn_together(in_order(matches.values()), corpus)
    if not rerank or len(ranked) < 2:
        return ranked
    for match in ranked[:_RERANKED]:
        text = ": ".join([*match.passage.headings[-1:], match.passage.text])
        rating = relevance(home, question.text, text)
        match.score += _RELEVANCE_WEIGHT * max(rating - _LOWEST_RELEVANCE, 0.0)
    return drawn_together(in_order(ranked), corpus)


def nearness(home: Home, corpus: Corpus, text: str, seconds: float) -> dict[str, float]:
    """By key, how near each passage is, the nearest first. `seconds` may go to new passages."""
    vector = embed(home, text)
    deadline = time.monotonic() + seconds
    tables = [of_scope(Scope(home, name), corpus, deadline)[0] for name in corpus.scopes]
    rows = np.concatenate(tables)
    near = _compared(rows["vector"].astype(np.float32), vector)[1]
    order = np.argsort(-near, kind="stable")
    keys = map(bytes.decode, rows["key"][order].tolist())
    return dict(zip(keys, near[order].tolist(), strict=True))


def _compared(entries: Vectors, query: Vectors) -> tuple[Vectors, ...]:
    """The plain cosines, and those after taking away what all the entries have in common.

    Every note of one project is about that project, which says nothing about any of them. A few
    entries show little of what is common, so less is taken away.
    """
    cosines = entries @ query
    common = entries.sum(axis=0) / (len(entries) + _FEW_ENTRIES)
    entries -= common
    query = query - common
    lengths = np.sqrt(np.einsum("ij,ij->i", entries, entries)) * np.linalg.norm(query)
    return cosines, entries @ query / lengths


def embed(home: Home, text: str) -> Vectors:
    """A vector of length 1."""
    vector: Vectors = _run(home, EMBEDDER, _clean(text)).mean(axis=0)
    return vector / np.linalg.norm(vector)


def relevance(home: Home, query: str, text: str) -> float:
    """How well a text answers a query, from about -5 to 5."""
    return float(_run(home, RERANKER, (_clean(query), _clean(text)))[0])


def _run(home: Home, model: Model, text: str | tuple[str, str]) -> Any:
    """One text at a time: in a batch, quantisation makes each result depend on the others."""
    try:
        session, tokenizer = _load(model.path(home, WEIGHTS), model.path(home, TOKENIZER))
        tokens = tokenizer.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS))
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {
            each.name: np.array([given[each.name]], np.int64) for each in session.get_inputs()
        }
        return session.run(None, inputs)[0][0]
    except Exception as error:  # Neither library has a class that covers its errors.
        raise StoreError(
            f"the model {model.name} cannot be used", "`gitmem semantic setup` repairs it"
        ) from error


@lru_cache(maxsize=2)
def _load(weights: str, tokenizer: str) -> tuple[Any, Any]:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Texts this short gain little from more threads, and the user's build needs them.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    return session, Tokenizer.from_file(tokenizer).compile()


def _clean(text: str) -> str:
    return text[:_MOST_CHARACTERS].encode("utf-8", "replace").decode()


def of_scope(scope: Scope, corpus: Corpus, deadline: float) -> tuple[np.ndarray, int]:
    """A row for each entry, and how many have none because `deadline` passed."""
    path = os.path.join(
        state.VECTORS.path(scope.home, scope.folder), f"{EMBEDDER.revision[:12]}.bin"
    )
    version, kept = _read(path)
    keys = [key.encode() for key in corpus.keys(scope.name)]
    is_own = version == derived.VERSION.encode()
    if is_own and kept["key"].tolist() == keys:
        return kept, 0
    vectors = dict(zip(kept["content"].tolist(), kept["vector"], strict=True))
    if is_own:
        contents = dict(zip(kept["key"].tolist(), kept["content"].tolist(), strict=True))
    else:
        contents = _inherited(scope.home, corpus, keys, vectors) if vectors else {}
        vectors = {content: vectors[content] for content in contents.values()}
    rows = []
    for key in keys:
        if key not in contents:
            if time.monotonic() >= deadline:
                continue
            text = corpus.text(key.decode())
            contents[key] = _digest(text)
            if contents[key] not in vectors:
                vectors[contents[key]] = embed(scope.home, text)
        rows.append((key, contents[key], vectors[contents[key]]))
    table = np.array(rows, _ROW)
    first = np.array([(derived.VERSION.encode(), b"", 0)], _ROW)
    with trace.tolerating("keeping the vectors", OSError):
        disk.write(path, first.tobytes() + table.tobytes(), durable=False)
    return table, len(keys) - len(rows)


def _inherited(
    home: Home, corpus: Corpus, keys: list[bytes], vectors: dict[bytes, Vectors]
) -> dict[bytes, bytes]:
    """By key, the contents for which another version's vectors will do.

    Its keys are not trusted, and its vectors only if this version gets the same for a sample. That
    is the longest text, so that a change in how texts are cut shows too.
    """
    contents, sample = {}, ""
    for key in keys:
        text = corpus.text(key.decode())
        content = _digest(text)
        if content in vectors:
            contents[key] = content
            sample = max(sample, text, key=len)
    if contents and embed(home, sample) @ vectors[_digest(sample)] < _SAME_COSINE:
        trace.note("another version's vectors differ from this one's, and are made again")
        return {}
    return contents


def _read(path: str) -> tuple[bytes, np.ndarray]:
    """The version that wrote a file, and its rows. A damaged row shows in its vector's length."""
    data = b""
    with trace.tolerating("reading the vectors", OSError):
        data = disk.read(path) or b""
    rows = np.frombuffer(data, _ROW, len(data) // _ROW.itemsize)
    if not len(rows):
        return b"", rows
    with np.errstate(all="ignore"):
        lengths = np.einsum("ij,ij->i", rows["vector"], rows["vector"], dtype=np.float32)
        sound = np.abs(lengths - 1) < 0.01
    # A slice copies nothing, which matters for a large file.
    if sound[1:].all() and not sound[0]:
        return rows[0]["key"], rows[1:]
    return rows[0]["key"], rows[sound]


def _digest(text: str) -> bytes:
    return blake2b(text.encode("utf-8", "replace"), digest_size=10).hexdigest().encode()
