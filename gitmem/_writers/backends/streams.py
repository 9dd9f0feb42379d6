"""The limits on a streamed reply, for a server that does not end one by itself."""

import threading
import time
from collections.abc import Iterable, Iterator
from queue import Empty, SimpleQueue
from typing import TypeVar

from gitmem._writers.backends import AGAIN, SLOWER, ModelError

_CHARACTERS_A_TOKEN = 8
"""Twice what English has."""
_FEWEST_TOKENS = 16_000
"""Some servers do not count a model's thinking towards its limit."""
_Part = TypeVar("_Part")


class Limits:
    def __init__(self, most_tokens: int, timeout: int) -> None:
        self._left = max(most_tokens, _FEWEST_TOKENS) * _CHARACTERS_A_TOKEN
        self._timeout = timeout
        self._heard_at = time.monotonic()

    def watch(self, stream: Iterable[_Part]) -> Iterator[_Part]:
        """The stream's parts, until there has been no text for too long.

        An SDK waits through keep-alives without a word, so the stream is read in another thread.
        That ends when the stream is closed.
        """
        arrived = SimpleQueue[_Part | Exception]()
        threading.Thread(target=_read, args=(stream, arrived), daemon=True).start()
        while (seconds := self._heard_at + self._timeout - time.monotonic()) > 0:
            try:
                part = arrived.get(timeout=seconds)
            except Empty:
                break
            if isinstance(part, StopIteration):
                return
            if isinstance(part, Exception):
                raise part
            yield part
        raise ModelError(f"the API sent no text for {self._timeout} seconds", SLOWER)

    def count(self, text: str) -> None:
        """Call it with the text or the thinking in each part of the stream."""
        self._left -= len(text)
        if self._left < 0:
            raise ModelError("the model's reply ran far past its token limit with no end", AGAIN)
        if text:
            self._heard_at = time.monotonic()


def _read(stream: Iterable[_Part], arrived: SimpleQueue[_Part | Exception]) -> None:
    try:
        for part in stream:
            arrived.put(part)
        arrived.put(StopIteration())
    except Exception as error:
        arrived.put(error)
