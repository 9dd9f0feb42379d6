"""A remote's URL, and the way to show it that leaves out its credential."""

from __future__ import annotations

import os
import re
from hashlib import sha256
from urllib.parse import unquote

from gitmem.errors import InvalidInput

# The last `@` ends the credential, since people paste passwords that hold `@` and `/`.
_URL = re.compile(r"(?P<scheme>(?:\w+::)?[A-Za-z][\w+.-]*://)(?:(?P<user>.*)@)?(?P<rest>.*)")
_SCP_WITH_PASSWORD = re.compile(r"(?P<name>[^:/@]+):(?P<password>[^/]*)@(?P<rest>[^/:]+:.*)")
_USER_IN_TEXT = re.compile(r"(https?://)[^\s/]*@", re.IGNORECASE)


class Address:
    def __init__(self, url: str) -> None:
        self.url = url
        self.shown = url
        self._secrets: list[str] = []
        self.path: str | None = url if _is_path(url) else None
        """The folder, for a remote on this machine."""
        if url.startswith("file://"):
            path = unquote(url.removeprefix("file://").removeprefix("localhost"))
            # A URL has a slash before a drive.
            self.path = path[1:] if re.match(r"/[A-Za-z]:/", path) else path
        elif parts := _URL.fullmatch(url):
            self._hide(parts["scheme"], parts["user"] or "", parts["rest"])
        elif not self.path and (parts := _SCP_WITH_PASSWORD.fullmatch(url)):
            self.shown, self._secrets = f"{parts['name']}@{parts['rest']}", [parts["password"]]
        self.key = sha256(self.shown.encode("utf-8", "replace")).hexdigest()[:16]
        """Names its files in the store. A new token for the same repository keeps it."""

    def _hide(self, scheme: str, user: str, rest: str) -> None:
        if "/" in user and not re.match(r"[^/:]*:(?!\d+/)|[^/]*@", user):
            user, rest = "", f"{user}@{rest}"
        rest, _, query = rest.partition("?")
        name, _, password = user.partition(":")
        # Over https the user name is often the token itself.
        kept = f"{name}@" if name and "ssh" in scheme else ""
        self.shown = scheme + kept + rest
        self._secrets = [query, password, "" if kept or (password and len(name) < 16) else name]

    @classmethod
    def typed(cls, text: str) -> Address:
        """What a person gave. A relative path is fixed now, since sync runs from anywhere."""
        url = text.strip()
        if not url or url.startswith("-") or not url.isprintable():
            raise InvalidInput(
                "that is not a git URL or a path",
                "give one such as git@example.com:me/memory.git or /mnt/backup/memory.git",
            )
        return cls(os.path.abspath(os.path.expanduser(url)) if _is_path(url) else url)

    def scrub(self, text: str) -> str:
        """What git or a server said, fit to show."""
        text = _USER_IN_TEXT.sub(r"\1", text.replace(self.url, self.shown))
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "***").replace(unquote(secret), "***")
            # Git takes the pieces of a badly quoted password for a host or a port, and names them.
            for piece in re.split(r"[@/:]", secret):
                text = text.replace(piece, "***") if len(piece) > 3 else text
        return text


def _is_path(url: str) -> bool:
    return ":" not in url.partition("/")[0] or bool(re.match(r"[A-Za-z]:[\\/]", url))
