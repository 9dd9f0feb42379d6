"""What the page is told after an action or a job. Its script shows every part as plain text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem._wording.text import safe


@dataclass(frozen=True)
class Step:
    label: str
    url: str


@dataclass(frozen=True)
class Reply:
    message: str
    tone: str = "ok"
    """`ok`, `warn` or `error`. Only the first goes away by itself."""
    notes: Sequence[str] = ()
    link: Step | None = None
    undo: dict[str, str] | None = None
    go: str | None = None
    """The view to show next, if not the present one."""
    focus: str | None = None
    job: str | None = None


def refusal(message: str, hint: str | None) -> Reply:
    return Reply(sentence(message), tone="error", notes=(sentence(hint),) if hint else ())


def sentence(text: str) -> str:
    """Errors are worded to follow `error: `."""
    text = "\n".join(map(safe, text.split("\n")))
    word = text.partition(" ")[0]
    opened = text[:1].upper() + text[1:] if word.isalpha() and word != "gitmem" else text
    return opened if opened.endswith((".", "?", "!")) else f"{opened}."
