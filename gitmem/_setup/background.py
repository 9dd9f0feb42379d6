"""Which work asks a model without being asked to, and who pays for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gitmem._writers.model import backends_for, payer_of
from gitmem.records import Background


def why_none(settings: Mapping[str, Any]) -> str | None:
    for key in ("enabled", "write_enabled", "runs.daily_cap"):
        if not settings[key]:
            return f"No background work uses a model, since {key} is {str(settings[key]).lower()}."
    if settings["model.backend"] == "offline":
        return "No background work uses a model, since model.backend is offline."
    if not _payer(settings, None):
        return (
            "No model was found. Once there is `claude`, `codex` or an API key, checkpoints and "
            "the profile will use it, unless you run `gitmem config set runs.daily_cap 0`."
        )
    return None


def of(settings: Mapping[str, Any], clients: Sequence[str]) -> Iterator[Background]:
    usual = _payer(settings, None)
    if not usual or why_none(settings):
        return
    moments = "as a conversation fills up and is compacted"
    if settings["checkpoint.at_end"]:
        moments = "as a conversation fills up, is compacted and ends"
    yield Background(writer="checkpoint", when=moments, payer=usual)
    every = f"after every {settings['profile.every_digests']} conversations"
    yield Background(writer="profile", when=every, payer=usual)
    for writer in ("dream", "distill"):
        if settings[f"{writer}.auto"]:
            days = settings[f"{writer}.interval_days"]
            when = f"every {days} days" if days > 1 else "daily" if days else "in each new session"
            yield Background(writer=writer, when=when, payer=usual)
    for client in clients:
        if (payer := _payer(settings, client)) and payer != usual:
            yield Background(writer="checkpoint", when=f"of conversations in {client}", payer=payer)


def _payer(settings: Mapping[str, Any], client: str | None) -> str | None:
    return payer_of(settings, next(iter(backends_for(settings, client)), "offline"))
