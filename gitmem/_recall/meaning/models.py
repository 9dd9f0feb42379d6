"""Runs the models on this machine's processor."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from gitmem._recall.meaning.catalog import EMBEDDER, RERANKER, TOKENIZER, WEIGHTS, Model
from gitmem._store.home import Home
from gitmem.errors import StoreError

Vectors = NDArray[np.float32]
_MOST_TOKENS = 192
_MOST_CHARACTERS = 2000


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
