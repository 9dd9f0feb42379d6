"""Each scope's vectors, cached by content: an entry that moves or is relabelled keeps its own."""

from __future__ import annotations

import time
from contextlib import suppress
from hashlib import blake2b

import numpy as np

from gitmem._recall.corpus import Corpus
from gitmem._recall.meaning import models
from gitmem._recall.meaning.catalog import EMBEDDER
from gitmem._store import disk
from gitmem._store.scope import Scope

_ROW = np.dtype([("key", "S20"), ("content", "S20"), ("vector", "<f2", (384,))])
"""`key` is the entry's in the index, and `content` a digest of its text."""


def of_scope(scope: Scope, corpus: Corpus, deadline: float) -> tuple[np.ndarray, int]:
    """A row for each entry, and how many have none because `deadline` passed."""
    path = scope.home.cache("vectors", scope.folder, f"{EMBEDDER.revision[:12]}.bin")
    kept = _read(path)
    keys = [key.encode() for key in corpus.keys(scope.name)]
    if kept["key"].tolist() == keys:
        return kept, 0
    contents = dict(zip(kept["key"].tolist(), kept["content"].tolist(), strict=True))
    vectors = dict(zip(kept["content"].tolist(), kept["vector"], strict=True))
    rows = []
    for key in keys:
        if key not in contents:
            if time.monotonic() >= deadline:
                continue
            text = corpus.text(key.decode())
            contents[key] = _digest(text.encode("utf-8", "replace"))
            if contents[key] not in vectors:
                vectors[contents[key]] = models.embed(scope.home, text)
        rows.append((key, contents[key], vectors[contents[key]]))
    table = np.array(rows, _ROW)
    with suppress(OSError):
        disk.write(path, table.tobytes(), durable=False)
    return table, len(keys) - len(rows)


def _read(path: str) -> np.ndarray:
    """A damaged row shows in its vector's length, and is left out."""
    with suppress(OSError, ValueError), np.errstate(all="ignore"):
        rows = np.frombuffer(disk.read(path) or b"", _ROW)
        lengths = np.einsum("ij,ij->i", rows["vector"], rows["vector"], dtype=np.float32)
        sound = np.abs(lengths - 1) < 0.01
        return rows if sound.all() else rows[sound]
    return np.empty(0, _ROW)


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=10).hexdigest().encode()
