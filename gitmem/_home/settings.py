"""The table of settings, and the values in force in a store."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

import gitmem
from gitmem import _home
from gitmem._home import disk, state
from gitmem._home.home import Home
from gitmem.errors import InvalidInput


class Setting:
    """One row of the table. For a list, `low` and `high` bound each item."""

    def __init__(
        self,
        key: str,
        type: Any,
        default: Any,
        meaning: str,
        *,
        low: int | None = None,
        high: int | None = None,
        choices: tuple[str, ...] = (),
    ) -> None:
        self.key = key
        self.type = type
        self.default = default
        self.meaning = meaning
        self.low = low
        self.high = high
        self.choices = choices

    @property
    def accepts(self) -> str:
        """The valid values, in words."""
        if self.choices:
            return f"{', '.join(self.choices[:-1])} or {self.choices[-1]}"
        kind = _KINDS[self.type]
        if self.high is not None:
            return f"{kind} from {self.low} to {self.high}"
        return kind if self.low is None else f"{kind}, {self.low} or more"


_KINDS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list[int]: "a list of whole numbers",
    list[str]: "a list of texts",
}

# fmt: off
SETTINGS = {setting.key: setting for setting in (
    Setting("enabled", bool, True, "Turns all of memory on or off."),
    Setting("write_enabled", bool, True,
            "When off, agents and writers store nothing; reading still works."),
    Setting("prompt_budget", int, 4096, "The most tokens injected into an agent.", low=256),
    Setting("memory_budget", int, 25000, "The size budget of MEMORY.md, in bytes.", low=256),
    Setting("memory_lines", int, 200, "The same budget, in lines.", low=10),
    Setting("search.score_floor", float, 0.15,
            "Hits below this share of the top score are dropped.", low=0, high=1),
    Setting("search.reconcile", bool, True, "Capture hand edits before a search."),
    Setting("search.semantic", str, "rerank",
            "How far search goes by meaning, once `gitmem semantic setup` has run.",
            choices=("off", "blend", "rerank")),
    Setting("search.claude_code", bool, False, "Index Claude Code's own memory as scope cc."),
    Setting("recall.auto", bool, True,
            "Give an agent the notes that match a prompt, a file or a command."),
    Setting("checkpoint.thresholds", list[int], None,
            "Percentages of the context window at which a checkpoint is written; "
            "when unset, they follow the window's size.", low=1, high=100),
    Setting("checkpoint.reserved", int, 13000,
            "Tokens kept free for the checkpoint writer.", low=0),
    Setting("checkpoint.window", int, None,
            "The context window in tokens; when unset, the client's word or 200,000.", low=1000),
    Setting("checkpoint.at_end", bool, True,
            "Write a last checkpoint when a conversation ends with something unread."),
    Setting("dream.auto", bool, False, "Dream without being asked."),
    Setting("dream.interval_days", int, 7,
            "Days between automatic dreams; 0 means every new session.", low=0),
    Setting("dream.review", str, "risky", "Which plans wait for approval.",
            choices=("never", "risky", "always")),
    Setting("dream.cues", int, 60, "The most notes that a dream's model is asked to add cues to.",
            low=0),
    Setting("team.review", str, "always", "Whether teammates' changes wait until you accept them.",
            choices=("always", "never")),
    Setting("distill.auto", bool, False, "Package repeated workflows without being asked."),
    Setting("distill.interval_days", int, 30,
            "Days between automatic runs of distill; 0 means every new session.", low=0),
    Setting("profile.every_digests", int, 10, "New digests between profile updates.", low=1),
    Setting("profile.language", str, "English", "The language that the profile is written in."),
    Setting("model.backend", str, "auto", "Where writers get their plans.",
            choices=("auto", "anthropic", "claude-cli", "codex-cli", "openai", "offline")),
    Setting("model.base_url", str, None,
            "The server for the openai backend, such as http://127.0.0.1:11434/v1."),
    Setting("model.name", str, None, "The model for every writer that has no setting of its own."),
    *(Setting(f"model.{writer}", str, None,
              f"The model for {users}; when unset, the backend chooses.")
      for writer, users in (("checkpoint", "checkpoints"), ("dream", "dreams and `learn`"),
                            ("distill", "distill"), ("profile", "the profile"))),
    Setting("model.window", int, None,
            "The model's context window in tokens; when unset, the backend's word.", low=2048),
    Setting("model.reply_size", int, None,
            "The most tokens in a model's reply; never over a quarter of its window.", low=64),
    Setting("model.timeout", int, 300,
            "Seconds that an API may stay silent, or that `claude` or `codex` may take.", low=1),
    Setting("model.retries", int, 3,
            "Further tries after a time-out, a rate limit or an overload.", low=0, high=10),
    Setting("model.request_size", int, 120000,
            "Bytes of entries, and of conversation, in one request.", low=2000),
    Setting("runs.daily_cap", int, 50,
            "The most automatic runs that may use a model in 24 hours.", low=0),
    Setting("sync.exclude", list[str], [],
            "Patterns for projects, by origin or path, that never go to the personal remote."),
    Setting("sync.auto", bool, True, "Let agent hooks start a sync, once a remote is set."),
    Setting("sync.sessions", bool, False, "Send session scopes to the personal remote too."),
    Setting("sync.timeout", int, 60,
            "Seconds of silence after which an unattended sync gives up on a remote.", low=1),
    Setting("privacy.personal", bool, False,
            "Redact personal data from all memory, as it is from the profile and digests."),
    Setting("privacy.patterns", list[str], [], "Regular expressions for more to redact."),
    Setting("gc.session_days", int, 30,
            "Days after which gc prunes an idle session scope; 0 keeps them for ever.", low=0),
)}
# fmt: on


def check_key(key: str) -> Setting:
    """Return the setting of that name, or refuse it with the nearest name as a hint."""
    if key in SETTINGS:
        return SETTINGS[key]
    near = [name for name in SETTINGS if key.lower() in name.split(".")]
    if not near and (close := gitmem._spelling.closest(key.lower(), SETTINGS)):
        near = [close]
    names = " or ".join(f'"{name}"' for name in near)
    hint = f"did you mean {names}?" if near else "`gitmem config list` shows them all"
    raise InvalidInput(f'no setting "{key}"', hint)


def load(home: Home, *, keep: bool = False) -> dict[str, Any]:
    """Every setting by its dotted key, with defaults for those that the file leaves out.

    `keep` saves the checked values in the cache, which spares the next reader the checks.
    """
    values = {key: _default(setting) for key, setting in SETTINGS.items()}
    if data := disk.read(path(home)):
        values.update(_validated(home, data, keep))
    return values


def store(home: Home, key: str, value: Any) -> Any:
    """Save a value, or the text that a person typed for it, and return it as stored."""
    setting = check_key(key)
    value = _home.settings_file.from_caller(setting, value)
    _change(home, key, value)
    return _default(setting) if value is None else value


def unset(home: Home, key: str) -> Any:
    """Take a setting out of the file, and return its default."""
    setting = check_key(key)
    if os.path.exists(path(home)):
        _change(home, key, None)
    return _default(setting)


def path(home: Home) -> str:
    return os.path.join(home.path, "settings.json")


def _default(setting: Setting) -> Any:
    return list(setting.default) if isinstance(setting.default, list) else setting.default


def _validated(home: Home, data: bytes, keep: bool) -> dict[str, Any]:
    """The file's values. Loading pydantic costs more than a search, so the result is cached."""
    source = {"file": data.decode("latin-1")}

    def check(_: object) -> dict[str, Any]:
        file_path = path(home)
        written = _home.settings_file.SettingsFile(file_path, data).values(SETTINGS)
        values = {
            key: _home.settings_file.from_file(SETTINGS[key], value, file_path)
            for key, value in written.items()
        }
        return {"values": values}

    return dict(state.SETTINGS.current(home, source, check, keep=keep)["values"])


def _change(home: Home, key: str, value: Any) -> None:
    home.create()
    file_path = path(home)
    with home.lock("settings"):
        file = _home.settings_file.SettingsFile(file_path, disk.read(file_path) or b"")
        file.put(key, value)
        data = file.encode()
        # The file may be a link into a dotfiles repository.
        disk.write(os.path.realpath(file_path), data)
    # Another bad value must not stop this one from being repaired.
    with suppress(InvalidInput):
        _validated(home, data, keep=True)
