"""Whether a change to a file or a folder falls under a gate's glob."""

import os
import re

from gitmem._projects.neighbours import path_in
from gitmem._search import globs


def fits(glob: str, file: str, root: str) -> bool:
    """A glob starts at the project's root. With `~/` or `/` it may also be a path outside."""
    glob = os.path.expanduser(glob).replace(os.sep, "/") if glob.startswith("~/") else glob
    inside = path_in(root, file)
    if inside is not None and _covers(glob, inside):
        return True
    return os.path.isabs(glob) and _covers(glob, file.replace(os.sep, "/").lstrip("/"))


def _covers(glob: str, path: str) -> bool:
    """To remove or move a folder is to change all that the glob names within it."""
    fixed = re.split(r"[*?\[{]", glob)[0].lstrip("/")
    is_above = "/" in fixed and (path == "." or fixed.startswith(f"{path}/"))
    return is_above or globs.fits(glob, path)
