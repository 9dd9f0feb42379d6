"""Which folder an MCP server's project is in, given the roots of its client's workspace."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from gitmem._clients.cursor import root_folder


def project_folder(uris: Sequence[str], start: str) -> str | None:
    """The server's own folder if it lies in a root, and otherwise the first root.

    Cursor sends plain paths in place of URIs.
    """
    local = (each for each in map(urlsplit, uris) if each.netloc in ("", "localhost"))
    paths = [url2pathname(each.path) for each in local if each.scheme == "file"]
    paths += filter(os.path.isabs, map(root_folder, uris))
    folders = [os.path.realpath(path) for path in paths if os.path.isdir(path)]
    if not is_no_project(start) and any(map(Path(start).resolve().is_relative_to, folders)):
        return start
    return next(iter(folders), None)


def is_no_project(folder: str) -> bool:
    """A client starts its servers in the home folder or the top one for want of a better place."""
    real = os.path.realpath(folder)
    return real in (os.path.realpath(os.path.expanduser("~")), os.path.dirname(real))
