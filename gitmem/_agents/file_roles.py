"""What a file is to a newcomer, by its name. That sets its turn at the start, and its share."""

import re
from enum import IntEnum
from functools import lru_cache

from gitmem._agents.memory_map import is_dated
from gitmem._entries import notes


class Role(IntEnum):
    """In the order in which they are read."""

    INTRODUCTION = 0
    BACKGROUND = 1
    TOPIC = 2
    LOG = 3


WEIGHTS = {Role.INTRODUCTION: 12, Role.BACKGROUND: 6, Role.TOPIC: 4, Role.LOG: 1}
"""Files that share some room get it in these proportions."""

_LAST_WORDS = {
    Role.INTRODUCTION: "brief overview commands intro introduction onboarding quickstart",
    Role.BACKGROUND: "context architecture structure stack setup readme systempatterns",
    Role.LOG: "changelog changes history log logs worklog devlog journal diary archive",
}
_ROLES = {word: role for role, words in _LAST_WORDS.items() for word in words.split()}
_QUALIFIER = re.compile(r"^(?:project|product|tech|active)(?=.)")
"""It is often run together with the word that counts, as in `projectbrief`."""
_MOST_WORDS = 3
_GENERAL_FOLDER = re.compile(r"(?:[^/]*memor[^/]*|[^/]*docs?|\.[^/]+|claude-code)")


@lru_cache(maxsize=4096)
def role_of(path: str, title: str, top: str) -> Role:
    """`top` is the folder that holds all of the scope's files, with its slash, or ""."""
    *folders, name = path.removeprefix(top).removesuffix(".md").split("/")
    role = _by_words(name)
    if role is None:
        role = _by_words(title)
    if role is Role.LOG or is_dated(path) or Role.LOG in map(_by_words, folders):
        return Role.LOG
    # The overview in `billing/` is of billing, and not of the project.
    if not all(_GENERAL_FOLDER.fullmatch(folder.casefold()) for folder in folders):
        return Role.TOPIC
    if notes.is_guide(path):
        return Role.BACKGROUND
    return Role.TOPIC if role is None else role


def _by_words(name: str) -> Role | None:
    """A longer name is about something particular, whatever it ends in."""
    words = [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    words = [word for word in words if word != "and"]
    if not 0 < len(words) <= _MOST_WORDS:
        return None
    last = _QUALIFIER.sub("", words[-1])
    return _ROLES.get(last, _ROLES.get("".join(words)))
