"""The JSON records of a transcript, as a stream in bounded memory."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from typing import Any, BinaryIO

from gitmem import _text

Record = dict[str, Any]
Mark = dict[str, Any]
"""How far a transcript was read, with a hash that tells whether it is still the same one."""

_CHUNK = 1 << 20
_LONGEST = 8 << 20
_BASE64 = re.compile(rb"(?<![A-Za-z0-9+/=])([A-Za-z0-9+/=]{8})[A-Za-z0-9+/=]{2000,}")


def mark(path: str, offset: int) -> Mark:
    with open(path, "rb") as file:
        file.seek(max(offset - 512, 0))
        return {"offset": offset, "tail": sha256(file.read(min(offset, 512))).hexdigest()[:16]}


def resume(path: str, earlier: object) -> int:
    """Where to go on reading: at the mark, or at the start if the file was replaced."""
    offset = earlier.get("offset") if isinstance(earlier, dict) else None
    valid = isinstance(offset, int) and 0 < offset <= os.path.getsize(path)
    return offset if valid and offset and mark(path, offset) == earlier else 0


def last_written(path: str) -> float:
    """By its last record that says so, since a copy or a backup has the wrong file time."""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _CHUNK // 16, 0))
        stated = re.findall(rb'"timestamp": ?"([^"]{10,40})"', file.read())
    with suppress(ValueError, OverflowError, IndexError):
        return datetime.fromisoformat(stated[-1].decode()).timestamp()
    return os.path.getmtime(path)


def may_be_growing(path: str) -> bool:
    """Whether a file with no whole record could be a transcript whose first is being written."""
    with open(path, "rb") as file:
        line = file.readline(_LONGEST)
        unfinished = line[:1] == b"{" and line[-1:] != b"\n" and b"\r" not in line
        return not file.read(1) and (unfinished or not line.strip())


def records(path: str, start: int = 0, holding: bytes = b"") -> Iterator[tuple[Record, int]]:
    """Each with the offset at which the next begins. What is not a JSON object is passed over.

    A half-written last line is passed over too, and read in full the next time. So is one that
    is not `holding` these bytes, which saves parsing it.
    """
    with open(path, "rb") as file:
        head = file.read(64)
        codec = _text.codec_of(head)
        opening = head.decode(codec, "ignore").lstrip("\ufeff \t\r\n")
        messages = _document(file) if opening.startswith(("[", "{\n", "{\r")) else []
        if messages:
            if start < file.tell():
                yield from ((record, file.tell()) for record in messages)
            return
        file.seek(start)
        lines = _lines(file) if codec == "utf-8" else _wide_lines(file, codec)
        for line, end in lines:
            record = _parse(line) if holding in line else None
            if isinstance(record, dict):
                yield record, end


def _parse(data: bytes) -> object:
    try:
        return json.loads(_text.to_text(data), strict=False)
    except (ValueError, RecursionError, _text.Unreadable):
        return None


def _document(file: BinaryIO) -> list[Record]:
    """The messages of a file that is one JSON value, as people export them."""
    file.seek(0)
    value = _parse(file.read(_LONGEST))
    value = value.get("messages") if isinstance(value, dict) else value
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    while chunk := file.readline(_CHUNK):
        line = chunk
        if len(chunk) == _CHUNK:
            # So long a line holds an image, and the words beside it are still wanted.
            line = _BASE64.sub(rb"\1", chunk)
            while not chunk.endswith(b"\n") and (chunk := file.readline(_CHUNK)):
                if len(line) <= _LONGEST:
                    line += _BASE64.sub(rb"\1", chunk)
        if len(line) <= _LONGEST:
            yield line, file.tell()


def _wide_lines(file: BinaryIO, encoding: str) -> Iterator[tuple[bytes, int]]:
    end = file.tell()
    with io.TextIOWrapper(file, encoding, "replace", newline="") as text:
        while line := text.readline(_LONGEST):
            end += len(line.encode(encoding))
            yield line.encode(), end
