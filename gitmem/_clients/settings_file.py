"""A client's settings file, changed so that all else in it stays."""

import codecs
import json
import os
import re
from collections.abc import Iterator, MutableMapping, Sequence
from copy import deepcopy
from typing import Any

from gitmem._clients import jsonc
from gitmem._home import disk
from gitmem._text import to_text
from gitmem.errors import InvalidInput

Table = MutableMapping[str, Any]
_UNCHANGED = "fix that file and try again; nothing was changed"


class ClientFile:
    """A text file in a client's folder. `replace` its text, and then `save` if it `differs`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._bytes = disk.read(path)
        try:
            self.before = to_text(self._bytes or b"")
        except (ValueError, InvalidInput) as error:
            raise InvalidInput(f"{path} cannot be read: {error}", _UNCHANGED) from error
        self._text: str | None = self.before

    @property
    def exists(self) -> bool:
        return self._bytes is not None

    def replace(self, text: str | None) -> None:
        """With no text, saving deletes the file."""
        self._text = text

    def differs(self) -> bool:
        return self.exists if self._text is None else self._text != self.before

    @property
    def after(self) -> str:
        return self._text or ""

    def save(self) -> None:
        if self._text is None:
            os.unlink(self.path)
            return
        mark = codecs.BOM_UTF8 if (self._bytes or b"").startswith(codecs.BOM_UTF8) else b""
        # Half a surrogate pair, which JSON can hold, goes back as the escape that it was.
        data = mark + self.after.encode("utf-8", "backslashreplace")
        disk.replace_keeping_mode(self.path, data, 0o600)


class SettingsFile(ClientFile):
    """JSON or, by its name, TOML, which is changed through `data`.

    With `comments`, the client also takes comments in its JSON.
    """

    def __init__(self, path: str, *, comments: bool = False) -> None:
        super().__init__(path)
        self._is_toml = path.endswith(".toml")
        try:
            self.data = self._parse(comments)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{path} cannot be read: {error}", _UNCHANGED) from error
        self._read = deepcopy(self.data)

    def _parse(self, comments: bool) -> Table:
        if self._is_toml:
            import tomlkit  # noqa: PLC0415

            try:
                return tomlkit.parse(self.before)
            except tomlkit.exceptions.TOMLKitError as error:
                raise self._invalid_toml(error) from error
        if not self.before.strip() or (comments and jsonc.is_empty(self.before)):
            return {}
        value = (jsonc.loads if comments else json.loads)(self.before)
        if not isinstance(value, dict):
            raise ValueError("it is not a JSON object")
        return value

    def _invalid_toml(self, error: Exception) -> InvalidInput:
        """tomlkit reports the end of a file as a NUL in column 0, so tomllib is asked why."""
        import tomllib  # noqa: PLC0415

        cause, hint = str(error), _UNCHANGED
        try:
            tomllib.loads(self.before.rstrip())
        except tomllib.TOMLDecodeError as clearer:
            cause = str(clearer)
        if cause.endswith("(at end of document)"):
            last = self.before.rstrip().count("\n") + 1
            cause = f"it ends at line {last} with a setting unfinished, as if it was cut short"
            hint = "finish or remove that setting, and try again; nothing was changed"
        return InvalidInput(f"{self.path} is not valid TOML: {cause}", hint)

    def part(self, *keys: str, kind: type = dict) -> Any:
        """The table or list at a place, which is made if it is missing."""
        found: Any = self.data
        for number, key in enumerate(keys, 1):
            wanted = kind if number == len(keys) else dict
            if found.get(key) is None:
                found[key] = self._new_table(keys[0]) if wanted is dict else wanted()
            found = found[key]
            if not isinstance(found, wanted):
                what = "a list" if wanted is list else "a table"
                raise InvalidInput(
                    f"{'.'.join(keys[:number])} in {self.path} is not {what}", _UNCHANGED
                )
        return found

    def _new_table(self, top: str) -> Table:
        """Among dotted keys, a table's header would take over the keys that follow it."""
        above_tables = re.split(r"(?m)^[ \t]*\[", self.before)[0] if self._is_toml else ""
        if re.search(rf"""(?m)^[ \t]*["']?{re.escape(top)}["']?[ \t]*[.=]""", above_tables):
            import tomlkit  # noqa: PLC0415

            return tomlkit.inline_table()
        return {}

    def prune(self, *keys: str) -> None:
        """Drop the place, and then each around it, as far as they are empty and were not before."""
        for length in range(len(keys), 0, -1):
            parent, key = _at(self.data, keys[: length - 1]), keys[length - 1]
            was = _at(self._read, keys[:length])
            if parent is not None and key in parent and not parent[key] and (was or was is None):
                del parent[key]

    def filled(self) -> list[list[str]]:
        """The places of JSON's tables and lists that were empty, and are no longer."""
        return [] if self._is_toml else list(_filled(self._read, self.data))

    def keep_empty(self, keys: Sequence[str]) -> None:
        """Leave a table or list in place, even if it has been pruned."""
        if isinstance(was := _at(self._read, keys), dict | list):
            self.part(*keys, kind=type(was))

    def delete_if_blank(self) -> None:
        """That is, if it has no comment, and no setting but its format's version."""
        bare = "".join(self.after.split())
        if bare in ("", "{}", '{"version":1}') and not os.path.islink(self.path):
            self.replace(None)

    def differs(self) -> bool:
        return super().differs() or self.data != self._read

    @property
    def after(self) -> str:
        if self._text is None or self.data == self._read:
            return super().after
        if not self._is_toml:
            is_crlf = self.before.count("\r\n") == self.before.count("\n") > 0
            if not is_crlf:
                return jsonc.changed(self.before, self.data)
            return jsonc.changed(self.before.replace("\r\n", "\n"), self.data).replace("\n", "\r\n")
        import tomllib  # noqa: PLC0415

        import tomlkit  # noqa: PLC0415

        text = tomlkit.dumps(self.data).replace("\r\n", "\n").rstrip("\n")
        try:
            is_faithful = tomllib.loads(text) == self.data
        except tomllib.TOMLDecodeError:
            is_faithful = False
        if not is_faithful:
            raise InvalidInput(
                f"{self.path} is laid out in a way that gitmem cannot change safely",
                "write its dotted keys as [tables], and try again; nothing was changed",
            )
        ends_line = text and (not self.before.strip() or self.before.endswith("\n"))
        text += "\n" if ends_line else ""
        return text.replace("\n", "\r\n") if "\r\n" in self.before else text


def _filled(before: Table, after: Any) -> Iterator[list[str]]:
    if isinstance(after, dict):
        for key, was in before.items():
            if was in ({}, []) and after.get(key):
                yield [key]
            elif isinstance(was, dict):
                yield from ([key, *keys] for keys in _filled(was, after.get(key)))


def _at(table: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
