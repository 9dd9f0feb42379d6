"""What the team simulation's notes mean, read from a scope's files or from what an agent is given.

It knows only the few shapes that the simulation writes, and shares no code with gitmem's reading.
Each entry is known by a word of its own, such as `word17x`. A shorter one would turn up by chance
among the bytes of a pack.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

WORD = re.compile(r"\bword\d+x\b")
_COMMENT = re.compile(r" *<!--(.*?)-->")
_SETTING = re.compile(r"(?:paths|Applies to): (.*)")
_STACKED = re.compile(r"(word\d+x):.*\n+(?=\w.*(word\d+x):)")


class Meaning(NamedTuple):
    word: str
    headings: tuple[str, ...]
    lead_in: str | None
    glob: str | None
    in_force: bool = True

    def stated(self) -> "Meaning":
        """Without its standing, which other entries decide."""
        return self._replace(in_force=True)

    def untitled(self) -> "Meaning":
        """Without its file's title, which is a sentence here, and differs between scopes."""
        return self._replace(headings=tuple(each for each in self.headings if each[-1] != "."))


class Note(NamedTuple):
    meaning: Meaning
    id: str
    supersedes: list[str]
    is_lead_in: bool


def words_in(*texts: str) -> set[str]:
    return set(WORD.findall(" ".join(texts)))


def _notes(text: str) -> Iterator[Note]:
    headings: dict[int, str] = {}
    lead_in, lead_in_glob, glob = None, None, None
    for line in filter(None, text.splitlines()):
        keys = dict(re.findall(r'(\w+)="?([^" ]+)', " ".join(_COMMENT.findall(line))))
        if _COMMENT.fullmatch(line) and "gitmem: break" not in line:
            continue
        line = _COMMENT.sub("", line)
        is_item = line.startswith("- ")
        if not is_item:
            lead_in, lead_in_glob = None, None
        if heading := re.fullmatch("(#+) (.*)", line):
            headings = {level: each for level, each in headings.items() if level < len(heading[1])}
            headings[len(heading[1])] = heading[2]
        elif setting := _SETTING.fullmatch(line):
            glob = setting[1]
        elif word := WORD.search(line):
            own = keys.get("paths")
            applies = own or lead_in_glob or glob
            applies = None if applies == "**" else applies
            meaning = Meaning(word[0], tuple(headings.values()), lead_in, applies)
            id = keys.get("id") or sha256(line.removeprefix("- ").encode()).hexdigest()[:12]
            is_lead_in = not is_item and line.endswith(":")
            yield Note(meaning, id, keys.get("supersedes", "").split(","), is_lead_in)
            if is_lead_in:
                lead_in, lead_in_glob = word[0], own


class Files:
    """The markdown files of one scope's folder."""

    def __init__(self, folder: Path) -> None:
        files = {file: file.read_text() for file in sorted(folder.glob("*.md"))}
        texts = files.values()
        notes = [note for text in texts for note in _notes(text)]
        self.places = {(note.meaning.word, f.name) for f, t in files.items() for note in _notes(t)}
        self.stacked = {pair for text in texts for pair in _STACKED.findall(text)}
        """Each lead-in that stands directly above another, with that one."""
        self.globs = {glob for text in texts for glob in _SETTING.findall(text)}
        """Those of the files' front matter."""
        self.ids = {note.meaning.word: note.id for note in notes}
        self.lead_ins = {note.meaning.word for note in notes if note.is_lead_in}
        self.successions = {
            (new.meaning.word, old.meaning.word)
            for new in notes
            for old in notes
            if old.id in new.supersedes and old is not new
        }
        superseded = {old for _, old in self.successions}
        self.meanings = {
            note.meaning._replace(in_force=note.meaning.word not in superseded) for note in notes
        }

    def of(self, word: str) -> set[Meaning]:
        return {each.stated() for each in self.meanings if each.word == word}

    def differing(self, other: "Files") -> set[str]:
        return {each.word for each in self.meanings ^ other.meanings}

    def in_force(self) -> set[Meaning]:
        """A lead-in says nothing alone. It counts as a part of what its items mean."""
        return {each for each in self.meanings if each.in_force and each.word not in self.lead_ins}

    def tied_to(self, words: set[str]) -> set[str]:
        """The lead-ins of these, and the items below these."""
        above = {each.lead_in for each in self.meanings if each.word in words and each.lead_in}
        tied = above | {each.word for each in self.meanings if each.lead_in in words}
        while more := {w for pair in self.stacked if (words | tied) & {*pair} for w in pair} - tied:
            tied |= more
        return tied

    def superseded_by(self, words: set[str]) -> set[str]:
        found = {old for new, old in self.successions if new in words} - words
        return found | self.superseded_by(words | found) if found else found


def _given(text: str) -> Iterator[Meaning]:
    """Headings may be joined in one line, with the name of their file."""
    for meaning, _, _, is_lead_in in _notes(re.sub(r" \[conflict: .*?\]", "", text)):
        if not is_lead_in:
            lines = (re.sub(r"^\S+\.md(: |$)", "", line) for line in meaning.headings)
            titles = (title for line in lines for title in line.split(" > ") if title)
            yield meaning._replace(headings=tuple(titles))


def at_the_start(text: str) -> set[Meaning]:
    """Each scope has a heading of its own there."""
    return {each._replace(headings=each.headings[1:]) for each in _given(text)}


def recalled(text: str) -> set[Meaning]:
    passages = re.split(r"(?m)^From .*\.md:$", text)[1:]
    return {each for passage in passages for each in _given(passage)}
