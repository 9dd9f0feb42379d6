"""How full a conversation's context is, and at which points that calls for a checkpoint."""

from __future__ import annotations

import os

from gitmem import _quickjson

_TAILS = (1 << 16, 1 << 20)
_COUNTED = (
    "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens",
)  # fmt: skip


def used(path: str) -> tuple[int, int | None]:
    """The tokens in context, and the window if the transcript names it. Reads only the tail."""
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        for length in _TAILS:
            file.seek(max(size - length, 0))
            tail = file.read(length)
            for line in reversed(tail.split(b"\n")):
                if (b'usage"' in line or b'"compact_boundary"' in line) and (found := _of(line)):
                    return found
            if length >= size:
                break
    # Plain role/content records carry no counts. A client's do, and its size says nothing.
    return (0 if b'"timestamp"' in tail and b'"type"' in tail else size // 4), None


def _of(line: bytes) -> tuple[int, int | None] | None:
    try:
        record = _quickjson.loads(line)
        if record.get("subtype") == "compact_boundary":
            return 0, None
        if record.get("type") == "event_msg":
            info = record["payload"]["info"]
            window = int(info.get("model_context_window") or 0)
            return int(info["last_token_usage"]["total_tokens"]), window or None
        counts = record.get("message", record)["usage"]
        tokens = sum(int(counts.get(key) or 0) for key in _COUNTED)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        return None
    return (tokens, None) if tokens and not record.get("isSidechain") else None


def thresholds(window: int, configured: list[int] | None, reserved: int) -> dict[int, int]:
    """Tokens by percentage. Those too near the window's end fire where the reserve begins."""
    step = 20 if window <= 200_000 else 10 if window <= 500_000 else 5
    shares = range(step, 100, step) if configured is None else configured
    limit = max(window - reserved - 1, 1)
    return {share: min(window * share // 100, limit) for share in shares}
