"""Bytes to text and back without loss: encodings, byte order marks and line ends."""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

from gitmem._entries.limits import Unreadable

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_STRAY = re.compile("[\udc80-\udcff]")


class Format(NamedTuple):
    """How a file is saved. Text in memory ends its lines with LF, whatever the file does."""

    codec: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"
    final_newline: bool = True


def decode_text(data: bytes) -> str:
    """Read any text file that a person saved, with its line ends as they are."""
    return readable(_decode(data)[0])


def readable(text: str) -> str:
    """Show bytes that are not valid UTF-8 as the Windows-1252 letters they most likely are."""
    if text.isascii():
        return text
    return _STRAY.sub(lambda stray: _windows_letter(ord(stray[0]) - 0xDC00), text)


def _windows_letter(byte: int) -> str:
    return bytes([byte]).decode("cp1252", "ignore") or "\ufffd"


def _decode(data: bytes) -> tuple[str, str, bytes]:
    mark, codec = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    if not mark and b"\n\0" in data[:4096] and data[1:2] == b"\0":
        codec = "utf-16-le"
    elif not mark and b"\0\n" in data[:4096] and data[:1] == b"\0":
        codec = "utf-16-be"
    body = data[len(mark) :]
    try:
        text = body.decode(codec)
    except UnicodeDecodeError:
        text = body.decode("utf-8", "surrogateescape") if codec == "utf-8" else "\0"
        if not mark and _STRAY.sub("", text).isascii():
            text, codec = body.decode("cp1252", "surrogateescape"), "cp1252"
    if "\0" in text:
        raise Unreadable("it is a binary file", "save it as text, in UTF-8")
    return text, codec, mark


def _swap_ends(text: str) -> str:
    # Its own inverse, so the odd LF in a CRLF file is written back as it was.
    return "\n".join(part.replace("\n", "\r\n") for part in text.split("\r\n"))


def decode(data: bytes) -> tuple[str, Format]:
    """Return text that is empty or ends a line, and the format that gives the bytes back."""
    text, codec, mark = _decode(data)
    newline = "\n"
    if "\r" in text:
        pairs, feeds = text.count("\r\n"), text.count("\n")
        if not feeds:
            text, newline = text.replace("\r", "\n"), "\r"
        elif pairs * 2 > feeds and pairs == text.count("\r"):
            text, newline = _swap_ends(text), "\r\n"
    final = not text or text[-1] in "\r\n"
    return text if final else text + "\n", Format(codec, mark, newline, final)


def encode(text: str, form: Format) -> bytes:
    """Write text in a file's format, or as UTF-8 if that format cannot hold it."""
    if not form.final_newline:
        text = text.removesuffix("\n")
    if form.newline == "\r\n":
        text = _swap_ends(text)
    elif form.newline == "\r":
        text = text.replace("\r\n", "\r").replace("\n", "\r")
    if text.startswith("\ufeff") and not form.mark:
        # Unmarked, this first character would itself be read as the mark.
        return codecs.BOM_UTF8 + readable(text).encode()
    try:
        errors = "surrogateescape" if form.codec in ("utf-8", "cp1252") else "strict"
        data = form.mark + text.encode(form.codec, errors)
        if form.codec == "utf-8" or _decode(data)[0] == text:
            return data
    except (UnicodeEncodeError, Unreadable):
        pass
    # With a mark, so that Notepad does not go on reading the file in its old encoding.
    return codecs.BOM_UTF8 + readable(text).encode()
