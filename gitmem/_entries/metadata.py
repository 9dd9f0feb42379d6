"""The keys of an entry's comment."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from gitmem import _entries
from gitmem.errors import InvalidInput

Metadata = Mapping[str, str]
"""Keys in lower case, with values as written. A flag, such as `pin`, has the value ""."""
MetadataChange = Mapping[str, str | None]
"""Values to set. None takes a key away."""

CUED = "cues added"
"""The reason with which a writer adds cues to an entry, and changes nothing else of it."""
GATE_PROPOSED = "gate proposed"
"""Likewise for a proposed gate. A colon and the proposer's own reason may follow."""
ANNOTATIONS = ("when", "proposed_gate")
"""The keys that change neither what an entry says nor what it binds an agent to."""

_SHORTEST_ID = 4
_LONGEST_GLOBS = 1000


def short_name(what: str, text: str, examples: str = "rule, decision, context or fact") -> str:
    name = "-".join(text.lower().split())
    if not re.fullmatch(r"\w(?:[\w.-]{0,62}\w)?", name) or "--" in name:
        raise InvalidInput(
            f'"{text[:80]}" cannot be a {what}', f"use a short name, such as {examples}"
        )
    return name


def _read_flag(text: str) -> bool:
    return text.lower() not in ("false", "no", "0", "off")


def _read_share(text: str) -> float | None:
    with suppress(ValueError):
        if 0 <= (number := float(text.replace(",", "."))) <= 1:
            return number
    return None


def _check_share(what: str, number: float) -> str:
    if not 0 <= number <= 1:
        raise InvalidInput(f"{what} cannot be {number:g}", "give a number from 0 to 1")
    return f"{round(number, 4) + 0:g}"


def _highest(shares: Sequence[float | None]) -> str | None:
    known = [share for share in shares if share is not None]
    return f"{max(known):g}" if known else None


def _read_day(text: str) -> str | None:
    with suppress(ValueError):
        if found := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
            return date(*map(int, found.groups())).isoformat()
    return None


def _check_day(_: str, given: object) -> str | None:
    if (text := str(given)).strip().lower() == "never":
        return None
    if not (moment := _entries.times.parse(text, future=True)):
        raise InvalidInput(f'"{text[:80]}" is not a date', 'use 2027-03-01, "in 2 weeks" or never')
    return moment.date().isoformat()


def listed_ids(*values: str | None) -> list[str]:
    """The ids in values of `supersedes`. People write them as they are shown, shortened."""
    found = re.findall(r"[0-9a-z]+", " ".join(filter(None, values)).lower())
    return [id for id in dict.fromkeys(found) if len(id) >= _SHORTEST_ID]


def listed_globs(text: str) -> tuple[str, ...]:
    """Globs between commas. A comma inside braces, as in `*.{ts,tsx}`, is part of its glob."""
    found = re.findall(r"(?:[^,{]|\{[^{}]*\}|\{)+", text)
    globs = (glob.strip().strip("\"'").removeprefix("./") for glob in found)
    return tuple(dict.fromkeys(filter(None, globs)))


def _check_globs(_: str, given: str | Sequence[str]) -> str | None:
    text = given if isinstance(given, str) else ",".join(given)
    if text.strip().lower() == "none" or not (globs := listed_globs(text.replace("\\", "/"))):
        return None
    for glob in globs:
        if not glob.isprintable() or re.search(r"""["<>]|^[~!]|^[A-Za-z]:/|(?:^|/)\.\./""", glob):
            raise InvalidInput(
                f'"{glob[:80]}" cannot be a glob for the files of a project',
                "give a path from the project's root, such as src/billing/** or *.sql",
            )
    if len(text := ",".join(globs)) > _LONGEST_GLOBS:
        raise InvalidInput("the globs are too long", f"give at most {_LONGEST_GLOBS} characters")
    return f'"{text}"'


def _all_globs(lists: Sequence[Sequence[str] | None]) -> str | None:
    """An entry with no globs applies everywhere, and so does any that it is merged into."""
    globs = dict.fromkeys(glob for each in lists for glob in each or ())
    return f'"{",".join(globs)}"' if all(lists) else None


def _one_proposal(every: Sequence[str | None]) -> str | None:
    """A person's refusal outlasts a merge. Two gates are not joined, as nobody proposed that."""
    declined = _entries.gates.DECLINED
    return declined if declined in every else quoted(next(filter(None, every), None))


def quoted(text: str | None) -> str | None:
    """A value with spaces, as a comment holds it."""
    return f'"{text}"' if text else None


def _unquoted(text: str) -> str:
    """Within a pair of quotes, the other kind is part of the value."""
    is_paired = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1] if is_paired else text.strip("\"'")


class Key(NamedTuple):
    """All that gitmem knows about one key."""

    attribute: str = ""
    """Where `Entry` has it. In a comment, this name works as well as the key's own."""
    read: Callable[[str], Any] = lambda text: text or None
    """Its value, from the text in a comment. What cannot be read counts as not given."""
    check: Callable[[str, Any], str | None] = short_name
    """The text for a comment, from its noun and what a caller gave. It refuses a wrong value."""
    combine: Callable[[Sequence[Any]], str | None] | None = None
    """The text for an entry that a dream makes of several. By default it is the first one's."""
    noun: str = ""
    states: tuple[str, str] | None = None
    """For a key that is only on or off, the words for setting it and for clearing it."""
    shown: Callable[[Any], str | None] = str
    """Its value in a sentence."""

    def value(self, text: str | None) -> Any:
        return None if text is None else self.read(_unquoted(text))

    def wording(self, old: object, new: object) -> Iterator[str]:
        """What a change from one value to another is called, if it is one."""
        noun = self.noun or self.attribute
        old, new = (", ".join(v) or None if isinstance(v, tuple) else v for v in (old, new))
        if self.states:
            if bool(old) != bool(new):
                yield self.states[not new]
        elif old is None and new is not None:
            yield f"{noun} set to {self.shown(new)}"
        elif new is None and old is not None:
            yield f"{noun} cleared (was {self.shown(old)})"
        elif old != new:
            yield f"{noun} changed from {self.shown(old)} to {self.shown(new)}"


KEYS = {
    "id": Key(),
    "type": Key(
        "type",
        check=lambda noun, text: short_name(noun, text) if text else None,
        combine=lambda types: next(filter(None, types), None),
    ),
    "conf": Key("confidence", _read_share, _check_share, _highest),
    "imp": Key("importance", _read_share, _check_share, _highest),
    "expires": Key(
        "expires", _read_day, _check_day, lambda days: max(days) if all(days) else None, "expiry"
    ),
    "supersedes": Key(
        "supersedes",
        combine=lambda values: ",".join(listed_ids(*values)) or None,
        noun="superseded entry",
    ),
    "pin": Key(
        "pinned",
        _read_flag,
        lambda _, on: "" if on else None,
        states=("pinned", "unpinned"),
    ),
    "paths": Key("paths", lambda text: listed_globs(text) or None, _check_globs, _all_globs),
    "manual": Key(
        "on_request",
        _read_flag,
        lambda _, on: "" if on else None,
        states=("now given only on request", "no longer given only on request"),
    ),
    "src": Key("source"),
    "conflict": Key("conflict_id", states=("now in conflict", "no longer in conflict")),
    "share": Key(
        "proposed",
        lambda _: True,
        lambda _, on: "" if on else None,
        states=("proposed for the team", "no longer proposed for the team"),
    ),
    # These come last, where releases that do not know them write them too.
    "when": Key(
        "when",
        check=lambda _, text: quoted(_entries.cues.checked(text)),
        combine=lambda every: quoted(_entries.cues.merged(every)),
        noun="cues",
        shown=quoted,
    ),
    "gate": Key("gate", shown=quoted),
    "proposed_gate": Key(
        "proposed_gate", combine=_one_proposal, noun="proposed gate", shown=quoted
    ),
}
"""In the order in which they are written."""
ALIASES = {key.attribute: name for name, key in KEYS.items() if key.attribute}


def entry_values(metadata: Metadata) -> dict[str, Any]:
    """What a comment says, by the attributes of `Entry`."""
    known = ((KEYS[name], text) for name, text in metadata.items() if name in KEYS)
    values = {key.attribute: key.value(text) for key, text in known if key.attribute}
    if values.get("gate"):
        values["pinned"] = True
    return {attribute: value for attribute, value in values.items() if value is not None}


def checked(**given: object) -> dict[str, str | None]:
    """A caller's values, by key, as a change of metadata. None stands for "not given"."""
    return {
        name: KEYS[name].check(KEYS[name].attribute, value)
        for name, value in given.items()
        if value is not None
    }


def changed(old: Metadata, change: MetadataChange) -> dict[str, str]:
    """A key that the change sets to None is taken out."""
    return {key: value for key, value in {**old, **change}.items() if value is not None}


def combined(sources: Sequence[Metadata]) -> dict[str, str | None]:
    """A merged entry matters as much as any of its sources, and lasts as long."""
    return {
        name: key.combine([key.value(source.get(name)) for source in sources])
        for name, key in KEYS.items()
        if key.combine
    }
