"""Reading the file or folder that a person asks to import. It is never changed."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from gitmem._api.context import Listener
from gitmem._entries import document, limits
from gitmem._entries.document import Document
from gitmem._store import paths
from gitmem._store.labels import file_name
from gitmem.errors import InvalidInput, NotFound

Scrub = Callable[[str, bytes], bytes]
_SUFFIXES = (".md", ".markdown", ".mdc")
_NOT_NOTES = {".git", "node_modules", ".venv", "__pycache__", ".trash", ".obsidian"}


def read_source(
    path: str, warn: Listener, scrub: Scrub = lambda _, data: data
) -> dict[str, Document]:
    """The documents by the names they will have. One odd file in a folder is only a warning."""
    source = os.path.expanduser(path)
    if not os.path.exists(source):
        raise NotFound(f'no file or folder "{path}"', "give a markdown file, or a folder of them")
    if not os.path.isdir(source):
        name = os.path.basename(source)
        if not name.lower().endswith((*_SUFFIXES, ".txt")) and os.path.splitext(name)[1]:
            raise InvalidInput(f"{path} is not a markdown file", "give a .md or .txt file")
        try:
            return {_name(name): _read(source, _name(name), scrub)}
        except limits.Unreadable as error:
            raise InvalidInput(f"{path} cannot be imported: {error.message}", error.hint) from error
    found = {}
    names = paths.Names()
    for relative in _walk(source):
        try:
            if not names.admit(name := _name(relative)):
                raise limits.Unreadable("another file there has the same name")
            found[name] = _read(os.path.join(source, relative), name, scrub)
        except InvalidInput as error:
            warn(f"skipped {relative}: {error.message}")
    if not found:
        raise NotFound(f"{path} holds no markdown file", "give a folder with .md files in it")
    return found


def _walk(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(set(folders) - _NOT_NOTES)
        for name in sorted(files):
            if name.lower().endswith(_SUFFIXES) and not paths.is_editor_file(name):
                yield os.path.relpath(os.path.join(parent, name), folder).replace(os.sep, "/")


def _name(relative: str) -> str:
    return file_name(
        relative if paths.is_markdown(relative) else f"{os.path.splitext(relative)[0]}.md", ()
    )


def _read(path: str, name: str, scrub: Scrub) -> Document:
    if not os.path.isfile(path):
        raise limits.Unreadable("it is not a regular file", "give a markdown file")
    try:
        with open(path, "rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
        # Scrubbed first, since an embedded image can put an entry past its limit.
        return document.parse(data if len(data) > limits.FILE_BYTES else scrub(name, data))
    except PermissionError as error:
        raise limits.Unreadable("gitmem may not read it", "check its permissions") from error
