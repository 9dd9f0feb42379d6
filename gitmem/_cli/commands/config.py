"""Commands that read and change settings."""

import json
from typing import Annotated

from gitmem._cli import completion
from gitmem._cli.call import Call
from gitmem._cli.params import Param
from gitmem._cli.text import Line, table

Key = Annotated[str, Param("KEY", "A setting, as `config list` names it.", completion.settings)]


def get(call: Call, key: Key) -> None:
    """Print a setting's value.

    One that was never set gives its default.

        gitmem config get prompt_budget
    """
    value = call.memory.setting(key)
    call.answer(value, [Line(_spell(value))])


def set_value(call: Call, key: Key, value: Annotated[str, Param("VALUE", "Its value.")]) -> None:
    """Change a setting.

    Settings apply to every scope on this machine, and are not synced.

        gitmem config set search.score_floor 0.3
        gitmem config set write_enabled false
    """
    stored = call.memory.set_setting(key, value)
    call.answer(stored, [Line(f"{key} = {_spell(stored)}")])


def unset(call: Call, key: Key) -> None:
    """Return a setting to its default.

    The value that is then in force is printed.

        gitmem config unset search.score_floor
    """
    default = call.memory.unset_setting(key)
    call.answer(default, [Line(f"{key} = {_spell(default)}", ("dim", " (the default)"))])


def list_values(call: Call) -> None:
    """List every setting with the value in force.

    Those that were never set show their defaults.

        gitmem config list
    """
    settings = call.memory.settings()
    call.answer(settings, table([("", key), ("cyan", _spell(v))] for key, v in settings.items()))


def _spell(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
