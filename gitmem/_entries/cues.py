"""An entry's cues: short phrases that say when it is needed, as one text with `;` between them.

They are stored as they are shown, with no escapes, so that a scrub or a purge finds them.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from gitmem.errors import InvalidInput

LONGEST = 500
"""Characters. With the longest globs beside them, a comment is still short enough to be read."""
MOST_BY_MODEL = 6
_LONGEST_BY_MODEL = 100
_BETWEEN = "; "
# These are compiled on first use, which a search never reaches.
_SEPARATOR = "[;；\r\n\x85\u2028\u2029]"
_MARKUP = r"<!--|--!?>|gitmem-allow"
"""It would open or end a comment, or exempt the entry's line from redaction."""
_JOINERS = "\u200c\u200d"
"""They are invisible, but Persian, Hindi and emoji are spelled with them."""
_IN_FILE = rb'\s*<!-- gitmem: id=\w+ when="[^"\n]*" -->| when="[^"\n]*"(?=[^<\n]*-->)'


def phrases(text: str | None) -> list[str]:
    """Each once, on one line, and with no double quote, which would end the value."""
    found: dict[str, str] = {}
    for piece in re.split(_SEPARATOR, text or ""):
        phrase = " ".join(piece.replace('"', "'").split())
        if phrase:
            found.setdefault(phrase.casefold(), phrase)
    return list(found.values())


def checked(given: str) -> str | None:
    """What a person gave, as it will be stored. `none` stands for no cues."""
    wanted = phrases(given)
    for phrase in wanted:
        if fault := _fault(phrase):
            raise InvalidInput(f"a cue cannot hold {fault}", "leave that out of the phrase")
    text = _BETWEEN.join(wanted)
    if len(text) > LONGEST:
        raise InvalidInput(
            f"the cues have {len(text):,} characters, and the limit is {LONGEST}",
            'give a few short phrases, such as "ship it; cut a release"',
        )
    return text if text and not is_none(text) else None


def is_none(text: str) -> bool:
    return text.strip().lower() == "none"


def as_text(value: object) -> str:
    """From what a model gave: a list of phrases is joined, and what is not text is dropped."""
    pieces = value if isinstance(value, list) else [value]
    return _BETWEEN.join(piece for piece in pieces if isinstance(piece, str))


def usable(given: str | None) -> str | None:
    """The phrases that can be kept of what a model wrote. A bad one costs nothing but itself."""
    short = (phrase for phrase in phrases(given) if len(phrase) <= _LONGEST_BY_MODEL)
    good = [phrase for phrase in short if not _fault(phrase) and not is_none(phrase)]
    return _fitting(good[:MOST_BY_MODEL])


def extended(old: str | None, new: str | None, most: int | None = MOST_BY_MODEL) -> str | None:
    """All of the old cues as they are, and new ones while there are fewer than `most`."""
    own = phrases(old)
    both = phrases(_BETWEEN.join([*own, new or ""]))
    longer = _fitting(both[:most])
    return longer if len(phrases(longer)) > len(own) else old


def merged(every: Sequence[str | None]) -> str | None:
    """Those of several entries that become one. Where not all fit, each keeps its first ones."""
    in_turn = (phrase for row in zip_longest(*map(phrases, every)) for phrase in row if phrase)
    return _fitting(phrases(_BETWEEN.join(in_turn)))


def reconciled(base: str | None, ours: str | None, theirs: str | None) -> str | None:
    """When two sides changed them: all that either added, and none that either took away."""
    sides = sorted([ours or "", theirs or ""])
    gone = [each for each in phrases(base) if not all(covers(side, each) for side in sides)]
    left = ([each for each in phrases(side) if not covers(";".join(gone), each)] for side in sides)
    return merged(list(map(_BETWEEN.join, left)))


def covers(whole: str | None, part: str | None) -> bool:
    """Whether the first cues have every phrase of the second."""
    return len(phrases(f"{whole or ''};{part or ''}")) == len(phrases(whole))


def stripped(data: bytes) -> bytes:
    """A file without what cues add to it. No agent is given that, so no size budget counts it."""
    return re.sub(_IN_FILE, b"", data) if b' when="' in data else data


def _fault(phrase: str) -> str | None:
    if markup := re.search(_MARKUP, phrase):
        return f'"{markup[0]}"'
    hidden = (char for char in phrase if not char.isprintable() and char not in _JOINERS)
    return next((f"the invisible character U+{ord(char):04X}" for char in hidden), None)


def _fitting(wanted: Iterable[str]) -> str | None:
    kept: list[str] = []
    for phrase in wanted:
        if len(_BETWEEN.join([*kept, phrase])) <= LONGEST:
            kept.append(phrase)
    return _BETWEEN.join(kept) or None
