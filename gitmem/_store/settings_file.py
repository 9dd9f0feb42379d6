"""`settings.json` as people save it: nested or dotted keys, in any common encoding."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from typing import Any

from gitmem._entries.encoding import decode_text
from gitmem.errors import InvalidInput

_REPAIR = "correct the file, or delete it to return to the defaults"


class SettingsFile:
    """The parsed file. A change keeps its layout, its line ends and its unknown keys."""

    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        try:
            text = decode_text(data).lstrip("\ufeff")
            tree = json.loads(text) if text.strip() else {}
        except json.JSONDecodeError as error:
            raise InvalidInput(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})",
                _REPAIR,
            ) from None
        except (ValueError, RecursionError, InvalidInput):
            raise InvalidInput(f"{path} is not valid JSON", _REPAIR) from None
        if not isinstance(tree, dict):
            raise InvalidInput(f"{path}, line 1: the settings must be a JSON object", _REPAIR)
        self._tree: dict[str, Any] = tree
        self._line_end = "\r\n" if "\r\n" in text else "\n"

    def values(self, keys: Collection[str]) -> dict[str, Any]:
        """What the file gives for those keys. The last mention wins, and null means unset."""
        found = {}
        for key, value in self._flattened():
            if key in keys:
                found[key] = value
            elif value is not None and (inner := [k for k in keys if k.startswith(f"{key}.")]):
                raise InvalidInput(
                    f'{self._path}: "{key}" is a group of settings, so it must be a JSON object',
                    f"set one of them, such as `gitmem config set {inner[0]} VALUE`",
                )
        return {key: value for key, value in found.items() if value is not None}

    def put(self, key: str, value: Any) -> None:
        """Set a key, or with None remove it, leaving no second spelling of it behind."""
        tree = self._tree
        group, _, name = key.partition(".")
        holder, spelling = tree, key
        if name:
            if not isinstance(tree.get(group, {}), dict):
                del tree[group]
            if key in tree or (group not in tree and any("." in other for other in tree)):
                tree.get(group, {}).pop(name, None)
            else:
                holder, spelling = tree.setdefault(group, {}), name
        if value is None:
            holder.pop(spelling, None)
        else:
            holder[spelling] = value
        if name and tree.get(group) == {}:
            del tree[group]

    def encode(self) -> bytes:
        text = json.dumps(self._tree, indent=2, ensure_ascii=False) + "\n"
        return text.replace("\n", self._line_end).encode("utf-8", "backslashreplace")

    def _flattened(self) -> Iterator[tuple[str, Any]]:
        for key, value in self._tree.items():
            if isinstance(value, dict):
                yield from ((f"{key}.{name}", inner) for name, inner in value.items())
            else:
                yield key, value
