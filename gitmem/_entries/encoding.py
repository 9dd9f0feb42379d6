"""How a file is saved, so that an edit keeps its encoding and its line ends."""

import codecs
from typing import NamedTuple

from gitmem import _text
from gitmem.errors import InvalidInput


class Format(NamedTuple):
    """How a file is saved. Text in memory ends its lines with LF, whatever the file does."""

    codec: str = "utf-8"
    """What new text is written in. It has no say in how the file is read."""
    mark: bytes = b""
    newline: str = "\n"
    final_newline: bool = True


def _swap_ends(text: str) -> str:
    # Its own inverse, so the odd LF in a CRLF file is written back as it was.
    return "\n".join(part.replace("\n", "\r\n") for part in text.split("\r\n"))


def decode(data: bytes) -> tuple[str, Format]:
    """Return text that is empty or ends a line, and the format that gives the bytes back."""
    text, codec, mark = _text.decode(data)
    if not mark and _has_only_strays(text):
        # These are the letters that the stray bytes stand for, and new text is saved like them.
        codec = "cp1252"
        text = data.decode(codec, _text.errors_of(codec))
    newline = "\n"
    if "\r" in text:
        pairs, feeds = text.count("\r\n"), text.count("\n")
        if not feeds:
            text, newline = text.replace("\r", "\n"), "\r"
        elif pairs * 2 > feeds and pairs == text.count("\r"):
            text, newline = _swap_ends(text), "\r\n"
    final_newline = not text or text[-1] in "\r\n"
    if not final_newline:
        text += "\n"
    return text, Format(codec, mark, newline, final_newline)


def _has_only_strays(text: str) -> bool:
    """Whether it goes beyond ASCII, and does so in stray bytes alone."""
    return not text.isascii() and text.encode("utf-8", "ignore").isascii()


def encode(text: str, form: Format) -> bytes:
    """Write text in a file's format. Only a merge gets past `require_room` with too much for it."""
    if not form.final_newline:
        text = text.removesuffix("\n")
    if form.newline == "\r\n":
        text = _swap_ends(text)
    elif form.newline == "\r":
        text = text.replace("\r\n", "\r").replace("\n", "\r")
    if form.codec == "utf-8" and not text.startswith("\ufeff"):
        return form.mark + text.encode("utf-8", "surrogateescape")
    data = _encoded(text, form)
    if data is not None:
        return data
    # Marked as UTF-8, the file reads the same, while each line that can keeps its old bytes.
    old = Format("cp1252" if form.codec == "cp1252" else "utf-8")
    lines = (_encoded(line, old) or _text.readable(line).encode() for line in text.split("\n"))
    return codecs.BOM_UTF8 + b"\n".join(lines)


def _encoded(text: str, form: Format) -> bytes | None:
    """None unless the bytes read back as this text."""
    try:
        data = form.mark + text.encode(form.codec, _text.errors_of(form.codec))
        reads_back = _text.to_text(data) == _text.readable(text)
    except (UnicodeEncodeError, _text.Unreadable):
        return None
    return data if reads_back else None


def has_room(form: Format, text: str) -> bool:
    return form.codec != "cp1252" or _encoded(text, form) is not None


def require_room(path: str, form: Format, text: str) -> None:
    """Refuse text that a Windows-1252 file cannot hold.

    Converting the file would rest on a guess, since it may be in another code page. And UTF-8
    beside its old bytes would look garbled in the person's editor.
    """
    if not has_room(form, text):
        raise InvalidInput(
            f"{path} is not in UTF-8, and cannot take this text: it is read as Windows-1252",
            "open it in an editor, save it as UTF-8, and try again",
        )
