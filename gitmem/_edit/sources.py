"""Reading notes from elsewhere: which files an import takes, and the names that they get."""

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from pathlib import PurePath
from typing import NamedTuple

from gitmem._entries import conditions, document, front_matter, limits, marked_block, notes
from gitmem._entries.document import Document
from gitmem._entries.draft import Draft
from gitmem._entries.tree import Tree
from gitmem._home import disk
from gitmem._store import paths
from gitmem._text import to_text
from gitmem._workspace import Listener
from gitmem.errors import InvalidInput, NotFound

Scrub = Callable[[str, bytes], bytes]
_SUFFIXES = (".md", ".markdown", ".mdc")
_NOT_NOTES = {".git", "node_modules", ".venv", "__pycache__", ".trash", ".obsidian"}
_TOOL_FOLDER = r"\.(?:claude|clinerules|codex|cursor|gemini|github|kiro|roo|windsurf)"
_CONFLICT_MARKERS = (r"(?:^|[\r\n])<{7} ", r"[\r\n]>{7} ")
_POINTER = re.compile(r"(?:^|(?<=\s))@([^\s`]*[^\s`.,;:)])")
_MOST_NAMED = 8


class Source(NamedTuple):
    path: str
    """Where it was read."""
    document: Document | None
    """None if it cannot be read now, which does not count as a deletion."""


class LeadsOut(NotFound):
    """A link is not followed unasked, since a cloned project could aim it at a private file."""

    def __init__(self, message: str, wanted: str) -> None:
        """`wanted` is the path that a person can name to have it all the same."""
        super().__init__(message, f"import {shlex.quote(wanted)} by name to take it")
        self.wanted = wanted


def require_inside(path: str, bounds: str, subject: str, place: str = "the project") -> None:
    real = os.path.realpath(path)
    if not is_in(real, bounds):
        wanted = real if os.path.isdir(real) else path
        raise LeadsOut(f"{subject} is a link that leads out of {place}", wanted)


class Reader:
    """`checkout` is the project's folder. Links and `@path` lines lead no further than that.

    Only a file that is named is read wherever it leads.
    """

    def __init__(self, checkout: str | None, warn: Listener, scrub: Scrub) -> None:
        self._checkout = checkout and os.path.realpath(checkout)
        self._warn, self._scrub = warn, scrub
        self._found: dict[str, Source] = {}
        self._paths: set[str] = set()
        self._names = paths.Names()

    def read(self, given: str) -> dict[str, Source]:
        """By the names that they will have. One odd file in a folder is only a warning."""
        path = os.path.abspath(os.path.expanduser(given))
        if not os.path.exists(path):
            raise NotFound(
                f'no file or folder "{given}"', "give a markdown file, or a folder of them"
            )
        is_folder = os.path.isdir(path)
        top = os.path.realpath(path if is_folder else os.path.dirname(path))
        self._bounds = self._checkout if self._checkout and is_in(top, self._checkout) else top
        if not is_folder:
            name = os.path.basename(path)
            if not name.lower().endswith((*_SUFFIXES, ".txt")) and os.path.splitext(name)[1]:
                raise InvalidInput(f"{given} is not a markdown file", "give a .md or .txt file")
            try:
                self._take(os.path.join(top, name), name)
            except limits.Unreadable as error:
                raise InvalidInput(
                    f"{given} cannot be imported: {error.message}", error.hint
                ) from error
            return self._found
        if self._checkout and _starts_in(path, self._checkout):
            require_inside(path, self._checkout, given)
        passed: list[str] = []
        links: list[LeadsOut] = []
        place = "the project" if self._bounds == self._checkout else "the folder"
        for name in walk(top, passed):
            file = os.path.join(top, name)
            try:
                require_inside(file, self._bounds, name, place)
            except LeadsOut as link:
                links.append(link)
                self._leave_out(file, name)
            else:
                self._try(file, name)
        if not any(each.document for each in self._found.values()):
            if links:
                raise links[0]
            raise NotFound(f"{given} holds no markdown file", "give a folder with .md files in it")
        for each in links:
            self._warn(f"{each.message}, so it was skipped; {each.hint}")
        if passed:
            more = f", and {len(passed) - _MOST_NAMED:,} more" if passed[_MOST_NAMED:] else ""
            self._warn(
                f"passed over, as they are not notes: {', '.join(passed[:_MOST_NAMED])}{more}"
            )
        return self._found

    def _try(self, path: str, name: str, folder: str = "") -> None:
        try:
            self._take(path, name, folder)
        except InvalidInput as error:
            self._warn(f"skipped {name}: {error.message}")
            self._leave_out(path, name)

    def _leave_out(self, path: str, name: str) -> None:
        self._paths.add(path)
        # No file can have this name. `Imported.named` gives it the one that it had before.
        self._found.setdefault(f"\0{name}", Source(path, None))

    def _take(self, path: str, name: str, folder: str = "") -> None:
        """`folder` is the one that it applies to, if a nested guide pointed to it."""
        if path in self._paths:
            return
        relative = _relative(path, self._bounds)
        if notes.is_guide(name):
            name, folder = relative, ""
        folder = package_of(relative) or folder
        name = name if paths.is_markdown(name) else f"{posixpath.splitext(name)[0]}.md"
        if not self._names.admit(name := paths.file_name(name, ())):
            raise limits.Unreadable("another file there has the same name")
        parsed = self._parse(path, name, folder)
        self._paths.add(path)
        self._found[name] = Source(path, parsed)
        if b"@" in parsed.data:
            self._found[name] = Source(path, self._follow(path, name, parsed, folder))

    def _parse(self, path: str, name: str, folder: str) -> Document:
        if not os.path.isfile(path):
            raise limits.Unreadable("it is not a regular file", "give a markdown file")
        try:
            with open(path, "rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
        except PermissionError as error:
            raise limits.Unreadable("gitmem may not read it", "check its permissions") from error
        if len(data) <= limits.FILE_BYTES:
            if (own := marked_block.without(data)) != data:
                self._warn(f"passed over the block that gitmem exported to {name}")
            # Scrubbed before it is parsed, since an embedded image can put an entry past its limit.
            data = self._scrub(name, own)
        parsed = document.parse(data)
        _require_merged(parsed)
        return _with_conditions(path, folder, parsed)

    def _follow(self, path: str, name: str, parsed: Document, folder: str) -> Document:
        """Take the files that it points to. An entry that only points to them is left out."""
        draft = Draft(tree := Tree({name: parsed}))
        for node in (each for each in tree.entries if each.block.shape in ("item", "paragraph")):
            text = re.sub(r"`[^`\n]*`", "`", node.block.text)
            words, is_pointer = _POINTER.findall(text), not _POINTER.sub("", text).strip()
            targets = [os.path.join(os.path.dirname(path), os.path.expanduser(w)) for w in words]
            followed = 0
            for word, target in zip(words, map(os.path.realpath, targets), strict=True):
                if not word.lower().endswith((*_SUFFIXES, ".txt")):
                    why = "it is not a markdown file" if is_pointer else ""
                elif not is_in(target, self._bounds):
                    why = "it is outside the project"
                elif not os.path.isfile(target):
                    why = "there is no such file"
                else:
                    why, followed = "", followed + 1
                    self._try(target, _relative(target, self._bounds), folder)
                if why:
                    self._warn(f"did not follow @{word} in {name}: {why}")
            if is_pointer and followed == len(words):
                draft.remove(node)
        return draft.files()[name]


def is_in(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _starts_in(path: str, folder: str) -> bool:
    """Whether the way to it passes through that folder, wherever its links lead from there."""
    return any(is_in(os.path.realpath(parent), folder) for parent in PurePath(path).parents)


def _relative(path: str, folder: str) -> str:
    return os.path.relpath(path, folder).replace(os.sep, "/")


def package_of(relative: str) -> str:
    """The folder that a guide, or a tool's file of rules, is about; "" is the whole project."""
    *folders, name = relative.split("/")
    hidden = next((n for n, folder in enumerate(folders) if folder.startswith(".")), None)
    is_rule_file = hidden is not None and re.fullmatch(_TOOL_FOLDER, folders[hidden])
    return "/".join(folders[:hidden]) if is_rule_file or notes.is_guide(name) else ""


def _with_conditions(path: str, folder: str, parsed: Document) -> Document:
    """What its place and its name said of when it applies, its front matter now says."""
    text = original = to_text(parsed.data) if folder or path.endswith(".mdc") else ""
    front = front_matter.split(text)[0]
    if path.endswith(".mdc") and front and not conditions.are_stated(path, front):
        text = front_matter.with_line(text, "alwaysApply", "false")
    glob = re.sub(r"""[\[\]{},"'*?#\\]""", "?", folder)
    if folder and conditions.are_stated(path, front_matter.split(text)[0]):
        text = front_matter.with_line(text, conditions.WITHIN, glob)
    elif folder:
        text = front_matter.with_line(text, "paths", f"{glob}/**")
    return parsed if text == original else document.parse(text.encode())


def _require_merged(parsed: Document) -> None:
    """Both sides of a conflict would become notes. Markers in a block of code are an example."""
    outside_code = "".join(block.raw for block in parsed.blocks if block.shape != "code")
    if all(re.search(marker, outside_code) for marker in _CONFLICT_MARKERS):
        raise limits.Unreadable(
            "it holds git's conflict markers", "finish the merge, and try again"
        )


def walk(top: str, passed: list[str]) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        passed.append(f"{_relative(str(error.filename), top)}/ (unreadable)")

    for parent, folders, files in os.walk(top, onerror=unreadable):
        left = {f for f in folders if f in _NOT_NOTES or os.path.islink(os.path.join(parent, f))}
        folders[:] = sorted(set(folders) - left)
        passed += (_relative(os.path.join(parent, name), top) + "/" for name in sorted(left))
        for name in sorted(files):
            relative = _relative(os.path.join(parent, name), top)
            if name.lower().endswith(_SUFFIXES) and not paths.is_editor_file(name):
                yield relative
            else:
                passed.append(relative)


def fingerprint(root: str, files: Sequence[str]) -> str:
    """It changes with anything that an import of `root`, which read these files, would read."""
    inside = (os.path.join(root, name) for name in walk(root, [])) if os.path.isdir(root) else ()
    digest = sha256()
    for path in sorted({*files, *inside}):
        is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
        data = marked_block.without((disk.read(path) or b"") if is_readable else b"")
        digest.update(sha256(data.strip()).digest())
    return digest.hexdigest()[:20]
