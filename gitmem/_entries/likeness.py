"""Whether two notes are about one thing, say the same in other words, or contradict each other.

This goes by words alone. It may name a note or spare a second copy, and never retires one.
"""

import re
from functools import lru_cache

from gitmem._entries import details, similarity, words
from gitmem._entries.words import vocabulary

GOVERNS, WHY = "Governs", "Why:"
_EXPLANATION = re.compile(rf"(?<=[.!?。！？]) (?:{GOVERNS} `|{WHY} )")
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
_TOKEN = rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+(?:'[a-z]+)?)"
_ASCII_TOKEN = r"()([a-z0-9]+(?:'[a-z]+)?)"
"""The same for most texts, which spares `add` the compiling of those wide ranges."""
_ENDING = re.compile(r"(?<=\w\w)(?:ing|ed|es|(?<!s)s|e)$")
_UNIT = re.compile(r"(?<=\d) ?(s|secs?|mins?|h|hrs?)\b")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours"}
_CONTRAST = r"instead of|rather than"
_CLAUSE_END = re.compile(
    r"[,;:.!?](?:\s|$)|[，；：。！？、\n—()]|\s-\s"
    r"|\s(?:and|but)\s(?=always|never|must|use|do\b|don't|not\b)"
    rf"|\s(?=(?:{_CONTRAST}|because|since|so)\s)",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_LISTED = re.compile(r"(?:,|\b(?:and|or|also)) (?:the |an? |for |in |on )*(\w+)")
_ORDERING = frozenset({"before", "after", "from", "than"})
_MOST_FRESH = 0.4
"""The share of its terms that a restatement may have of its own."""


def claim(text: str) -> str:
    """What an entry says, without the explanation that a checkpoint put after it."""
    return _EXPLANATION.split(text, 1)[0]


def terms(text: str) -> list[str]:
    """What it is about: its words in order, without their endings, or pairs of CJK letters."""
    found: list[str] = []
    text = _UNIT.sub(lambda unit: f" {_UNITS[unit[1][0]]}", text.casefold().replace("’", "'"))
    for run, word in re.findall(_ASCII_TOKEN if text.isascii() else _TOKEN, text):
        if run:
            found += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        elif term := _term(word):
            found.append(term)
    return found


@lru_cache(maxsize=4096)
def _term(word: str) -> str:
    if word in ("before", "after"):
        return word
    is_about_force = vocabulary("negations", "binding").is_in(words.read(word))
    word = word.partition("'")[0]
    if is_about_force or similarity.is_common(word):
        return ""
    stem = _ENDING.sub("", re.sub(r"ie[sd]$", "y", word))
    return re.sub(r"(?<=\w\w)([^\W\d])\1$", r"\1", stem)


_GENERAL = frozenset(
    terms(
        "use run make go get keep choose chose chosen decide decision pick project repo repository "
        "user i me my us let now please just instead rather because since"
    )
)
"""Any note may have these, whatever it is about."""


def subject(text: str) -> set[str]:
    """Its terms that tell it from a note on something else."""
    return set(terms(text)) - _GENERAL


def clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(text) if clause.strip()]


@lru_cache(maxsize=64)
def _claimed(text: str) -> frozenset[str]:
    return frozenset(terms(claim(text)))


def nearness(first: str, second: str) -> float:
    """From 0 to 1. It is as high for opposites as for two wordings of one thing."""
    ours, theirs = _claimed(first), _claimed(second)
    shared = ours & theirs
    if not shared:
        return 0.0
    alike = 2 * len(shared) / (len(ours) + len(theirs))
    if shared <= _GENERAL:
        # "Uses npm" and "The project uses pnpm" share no more than that, and have room for no more.
        is_terse = len(ours - _GENERAL) == len(theirs - _GENERAL) == 1
        return 0.5 if is_terse else 0.0
    # A short note may be all but contained in a longer one.
    shorter, longer = sorted((len(ours), len(theirs)))
    is_contained = len(shared) >= max(2, shorter * 2 / 3) and longer <= 4 * shorter
    return max(alike, 0.5) if is_contained else alike


def contradicts(first: str, second: str) -> bool:
    """Whether one only denies a thing that the other only affirms."""
    ours, theirs = _stances(first), _stances(second)
    return any(ours[term].isdisjoint(theirs[term]) for term in ours.keys() & theirs.keys())


def _stances(text: str) -> dict[str, set[bool]]:
    found: dict[str, set[bool]] = {}
    for clause in clauses(text):
        is_denied = bool(words.negations(clause) or re.match(_CONTRAST, clause, re.IGNORECASE))
        for term in subject(clause):
            found.setdefault(term, set()).add(is_denied)
    return found


def restates(new: str, old: str, *, loosely: bool = False) -> bool:
    """Whether both say the same. `loosely`, the new one may say less, or add a word or two."""
    new = claim(new)
    own = subject(new)
    fresh = own - subject(old)
    if not own or nearness(new, old) == 0:
        return False
    if not loosely and (fresh or subject(claim(old)) - own):
        return False
    if fresh and not _only_elaborates(new, old, fresh):
        return False
    if details.dropped(new, old) or words.hedges(new) - words.hedges(old):
        return False
    return not contradicts(new, claim(old)) and not _is_reordered(new, old)


def _only_elaborates(new: str, old: str, fresh: set[str]) -> bool:
    """Its `fresh` terms are few, name nothing, and replace no other, as "spaces" may "tabs"."""
    own = subject(new)
    nearest = max(map(subject, clauses(old)), key=lambda clause: len(clause & own))
    further = subject(" ".join([*_NAME.findall(new), *_LISTED.findall(new)]))
    return len(fresh) <= _MOST_FRESH * len(own) and nearest <= own and fresh.isdisjoint(further)


def _is_reordered(new: str, old: str) -> bool:
    """The same words tell another story in "lint before tests" and in "tests before lint"."""
    if not _ORDERING & similarity.words(new) & similarity.words(old):
        return False
    shared = subject(new) & subject(old)
    ours, theirs = ([t for t in dict.fromkeys(terms(text)) if t in shared] for text in (new, old))
    return ours != theirs
