"""Reading front matter, key by key. It is often not valid YAML, so none is parsed."""

import json
import re
from collections.abc import Sequence

from gitmem._entries.comments import BREAK

_FENCES = ("---", "+++")
_MOST_LINES = 500
_TAGS = ("tags", "tag", "aliases", "alias", "keywords", "categories", "triggers")
_MOST_TAGS = 40


def length(lines: Sequence[str]) -> int:
    """How many of a file's lines are its front matter."""
    if len(lines) < 3 or not lines[1].strip(" \t\r\n"):
        return 0
    fence = lines[0].rstrip()
    if fence not in _FENCES:
        return 0
    for number in range(1, min(len(lines), _MOST_LINES)):
        if lines[number].rstrip() in (fence, "..."):
            return number + 1
        if lines[number].startswith(BREAK):
            break
    return 0


def split(text: str) -> tuple[str, str]:
    """The front matter that a text begins with, or "", and the rest."""
    if not text.startswith(_FENCES):
        return "", text
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)", f"{text}\n")
    front = "".join(lines[: length(lines)]).rstrip()
    return front, text[len(front) :]


def is_all(text: str) -> bool:
    """Whether an entry's text is front matter, as that of a rival is, though it waits in a list."""
    return split(text)[0] == text


def has(front: str, key: str) -> bool:
    return _find(front, key) is not None


def _find(front: str, key: str) -> re.Match[str] | None:
    """A key at the top wins over a nested one."""
    if key not in front:
        return None
    rest = rf"{key}[ \t]*[:=][ \t]*(?:[>|][-+]?\r?$)?(.*(?:\n\1(?:[ \t\]]|- ).*)*)"
    return re.search(rf"(?m)^(){rest}", front) or re.search(rf"(?m)^([ \t]+){rest}", front)


def lines_of(front: str, key: str) -> list[str]:
    """A key's value, a line at a time."""
    found = _find(front, key)
    lines = found[2].split("\n") if found else []
    return [line.strip() for line in lines if line.strip()]


def value(front: str, key: str) -> str:
    text = " ".join(lines_of(front, key))
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    try:
        return str(json.loads(text))
    except ValueError:
        return text[1:-1]


def word(front: str, key: str) -> str:
    """A value that is one word, such as `manual`, without its quotes or a comment after it."""
    found = re.match(r"""["']?([\w-]+)""", value(front, key))
    return found[1].lower() if found else ""


def description(text: str) -> str:
    """What a text says its file is about, if that text is front matter."""
    if not text.startswith(_FENCES):
        return ""
    return value(text, "description") or value(text, "title")


def tags(front: str) -> list[str]:
    """The other names under which a file is to be found, from a list in either of YAML's forms."""
    lines = [line for key in _TAGS for line in lines_of(front, key)]
    found = (each.strip(" -#[]'\"") for line in lines for each in line.split(","))
    return list(dict.fromkeys(filter(None, found)))[:_MOST_TAGS]


def with_line(text: str, key: str, words: str) -> str:
    """A file's text with one more key, first in its front matter."""
    front = split(text)[0]
    line = f'{key} = "{words}"\n' if front.startswith("+++") else f'{key}: "{words}"\n'
    return text.replace("\n", f"\n{line}", 1) if front else f"---\n{line}---\n\n{text}"
