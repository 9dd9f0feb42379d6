"""Next steps, as `status`, `setup` and the commands that found nothing name them."""

from collections.abc import Iterable

from gitmem.records import Suggestion


def sentence(suggestion: Suggestion) -> str:
    return f"{suggestion.reason}: `{suggestion.command}`"


def after(message: str, suggestions: Iterable[Suggestion]) -> str:
    return "\n".join([message, *map(sentence, suggestions)])
