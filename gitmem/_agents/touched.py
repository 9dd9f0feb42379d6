"""The files that a shell command touches, as far as that can be told without running it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from gitmem._arguments import changed_files

if TYPE_CHECKING:
    from gitmem._shell import Command

_MOST_WORDS = 20
_MOST_OF_MANY = 3
"""So many files stand for a pattern's, or a folder's."""


def files(command: Command, start: str) -> Iterator[str]:
    """Those that it changes, which need not exist yet, and then the others that it names.

    `start` is the folder in which its line starts.
    """
    folder = os.path.join(start, os.path.expanduser(command.folder))
    for path in islice(changed_files(command, start), _MOST_WORDS):
        if os.path.isdir(path):
            yield from islice(_inside(path), _MOST_OF_MANY)
        else:
            yield path
    for word in (*command.words[:_MOST_WORDS], *(target for _, target in command.redirections)):
        yield from _existing(folder, word)


def _existing(folder: str, word: str) -> list[str]:
    """A path stands alone, after `--option=` or git's `REVISION:`, or before a test's `::name`."""
    if len(word) > 500 or "\n" in word:
        return []
    readings = (word, word.partition("=")[2], word.partition(":")[2], word.partition(":")[0])
    for reading in filter(None, readings):
        if os.path.isfile(path := os.path.join(folder, os.path.expanduser(reading))):
            return [path]
    # Each further star could be a level of a large tree.
    if not 0 < word.count("*") <= 3 or word.startswith(("-", "/")):
        return []
    from glob import iglob  # noqa: PLC0415

    fitting = (os.path.join(folder, each) for each in iglob(word, root_dir=folder))
    return list(islice(filter(os.path.isfile, fitting), _MOST_OF_MANY))


def _inside(folder: str) -> Iterator[str]:
    for parent, _, names in islice(os.walk(folder), 20):
        yield from (os.path.join(parent, name) for name in sorted(names))
