"""What deserves a second look in a teammate's change. A change with no flag can still do harm."""

import re
import unicodedata
from collections.abc import Iterator

from gitmem._entries.weighing import binds_alike
from gitmem.records import Change, Entry

_PATTERNS = {
    "command": (
        r"(?m)^\s*(?:```|~~~|\$ )|`[\w./-]+ [^`\n]+`|(?<![\w-])--[a-z][\w-]+|\|\s*(?:ba|z)?sh\b"
        r"|\b(?:sudo|curl|wget|chmod|rm -\w+)\b"
    ),
    "URL": r"(?i)\b[a-z][a-z0-9+.-]{1,20}://|\bwww\.\w",
    "hidden text": r"<!--",
}
_LOOK_BLANK = "\u034f\u115f\u1160\u2800\u3164\uffa0"


def flags(change: Change, *, is_split: bool = False) -> tuple[str, ...]:
    """An entry that `is_split` into rivals, or gives way to one, lives on in them."""
    found = list(_flags(change.before, change.after))
    for each in change.side_effects:
        found += _of_rule(each.before, each.after)
    if is_split:
        found = [flag.replace("removes", "changes") for flag in found]
    return tuple(dict.fromkeys(found))


def _flags(before: Entry | None, after: Entry | None) -> Iterator[str]:
    if after:
        text = "\n".join(
            [after.file, *after.section, after.text, after.when or "", after.gate or ""]
        )
        yield from (name for name, pattern in _PATTERNS.items() if re.search(pattern, text))
        if any(map(_is_invisible, set(text))):
            yield "invisible characters"
        if after.gate and after.gate != (before and before.gate):
            yield "stops your agents' calls"
        elif after.pinned and not (before and before.pinned):
            yield "pinned"
    yield from _of_rule(before, after)
    if after and after.supersedes and after.supersedes != (before and before.supersedes):
        yield "supersedes another note"


def _of_rule(before: Entry | None, after: Entry | None) -> Iterator[str]:
    if before and before.gate and not (after and after.gate and not after.out_of_force):
        yield "lifts a gate"
    if before and before.strength != "none" and not binds_alike(before, after):
        verb = "changes" if after and not after.out_of_force else "removes"
        yield f"{verb} a rule" if before.is_rule else f"{verb} what may be a rule"


def _is_invisible(character: str) -> bool:
    is_control = unicodedata.category(character) in ("Cc", "Cf", "Co", "Zl", "Zp")
    is_selector = "\U000e0100" <= character <= "\U000e01ef"
    return (is_control and character not in "\n\r\t") or is_selector or character in _LOOK_BLANK
