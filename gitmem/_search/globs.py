"""Which passages apply to a file, by their globs."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem._search.corpus import Corpus
    from gitmem._search.documents import Indexed

_MOST_STARS = 6
_WILDCARDS = str.maketrans("?[]{}\\", "******")
_PLAIN_BRACKETS = str.maketrans({"[": "[[]", "]": "[]]"})


def for_paths(corpus: Corpus, paths: list[str], is_new: Callable[[Indexed], bool]) -> list[Indexed]:
    """The passages whose globs fit one of these paths, which lead from the project's root."""
    likely = [glob for glob in corpus.globs() if any(_may_fit(glob, path) for path in paths)]
    found = list(filter(is_new, corpus.with_globs(likely))) if likely else []
    fitting = {g for g in {g for each in found for g in each.paths} if _fits(g, paths)}
    return [
        each
        for each in found
        if any(glob[0] != "!" for glob in fitting.intersection(each.paths))
        and not any(glob[0] == "!" for glob in fitting.intersection(each.paths))
    ]


def fits(glob: str, path: str) -> bool:
    return _may_fit(glob, path) and _fits(glob, [path])


def _may_fit(glob: str, path: str) -> bool:
    """By the plain text at its ends, which spares most calls the import of the glob library."""
    pieces = glob.translate(_WILDCARDS).strip("/").split("*")
    return pieces[0] in path and pieces[-1].lstrip("/") in path


def _fits(glob: str, paths: list[str]) -> bool:
    """As in `.gitignore`: a glob with no slash fits at any depth, and a folder's fits all in it."""
    from wcmatch import glob as library  # noqa: PLC0415
    from wcmatch._wcparse import PatternLimitException  # noqa: PLC0415

    # More stars than this could keep the matcher busy for minutes.
    if glob.replace("**", "*").count("*") > _MOST_STARS:
        return False
    glob = glob.removeprefix("!").rstrip("/")
    glob = glob.lstrip("/") if "/" in glob else f"**/{glob}"
    flags = library.GLOBSTAR | library.BRACE | library.DOTGLOB | library.FORCEUNIX
    # In `app/[slug]/**` the brackets are a folder's own, and in `v[12].sql` they are a choice.
    readings = {glob, glob.translate(_PLAIN_BRACKETS)}
    patterns = [pattern for each in readings for pattern in (each, f"{each}/**")]
    try:
        return bool(library.globfilter(paths, patterns, flags=flags, limit=400))
    except PatternLimitException:
        return False
