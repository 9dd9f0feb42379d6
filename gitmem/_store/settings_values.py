"""Checks a setting's value against its row of the table, with pydantic."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import Field, StringConstraints, TypeAdapter

from gitmem.errors import InvalidInput

if TYPE_CHECKING:
    from gitmem._store.settings import Setting


def from_file(setting: Setting, value: Any, path: str) -> Any:
    try:
        return _checked(setting, value)
    except ValueError:
        raise InvalidInput(
            f"{path}: {_complaint(setting, value)}",
            f"correct the file, or run `gitmem config set {setting.key} VALUE`",
        ) from None
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error.message}", error.hint) from None


def from_caller(setting: Setting, value: Any) -> Any:
    """Check a value or typed text. None, or a word for it, asks for the default."""
    can_be_empty = setting.default in (None, [])
    if value is None or (can_be_empty and str(value).strip().lower() in ("", "none", "null")):
        return None
    try:
        return _checked(setting, value)
    except ValueError:
        raise InvalidInput(
            _complaint(setting, value), f"its default is {json.dumps(setting.default)}"
        ) from None


def _complaint(setting: Setting, value: Any) -> str:
    shown = json.dumps(value, ensure_ascii=False, default=repr)
    shown = shown if len(shown) <= 60 else f"{shown[:59]}…"
    return f"{setting.key} must be {setting.accepts}, but is {shown}"


def _checked(setting: Setting, value: Any) -> Any:
    if not get_args(setting.type):
        return _item(setting, setting.type, value)
    (kind,) = get_args(setting.type)
    if setting.key == "privacy.patterns":
        return _patterns(setting, value)
    if isinstance(value, str):
        value = _split(value, kind)
    items = value if isinstance(value, list | tuple) else [value]
    return [_item(setting, kind, item) for item in items]


def _patterns(setting: Setting, value: Any) -> list[str]:
    """Commas and brackets belong to a pattern, so only a JSON array gives several."""
    from gitmem._privacy import patterns

    if isinstance(value, str) and re.fullmatch(r'\s*\[\s*(?:".*"\s*)?\]\s*', value, re.DOTALL):
        value = json.loads(value)
    items = value if isinstance(value, list | tuple) else [value]
    found = [_item(setting, str, item) for item in items]
    for pattern in found:
        patterns.compiled(pattern)
    return found


def _split(text: str, kind: type) -> Any:
    """Read a typed list: a JSON array, or items between commas."""
    text = text.strip()
    if text.startswith('["') or (text.startswith("[") and text.endswith("]")):
        return json.loads(text)
    items = text.split(",") if kind is str else text.replace(",", " ").replace("%", " ").split()
    return [item for item in items if item.strip()]


def _item(setting: Setting, kind: Any, value: Any) -> Any:
    if isinstance(value, str):
        value = value.strip().lower() if setting.choices else value.strip()
    rule: Any = kind
    if setting.choices:
        rule = Literal[setting.choices]
    elif kind is str:
        rule = Annotated[str, StringConstraints(min_length=1)]
    elif kind is not bool:
        if isinstance(value, bool):
            raise ValueError("pydantic would read true as the number 1")
        rule = Annotated[kind, Field(ge=setting.low, le=setting.high, allow_inf_nan=False)]
    return TypeAdapter(rule).validate_python(value)
