"""A user's own patterns. RE2 runs them, so that none can take more than linear time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from gitmem._privacy.findings import Finding
from gitmem.errors import InvalidInput

_HINT = "use RE2's syntax, which has no look-around and no back-references"


@lru_cache(256)
def compiled(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(pattern, options)
    except (re2.error, UnicodeError) as error:
        said = error.args[0]
        cause = said.decode("utf-8", "replace") if isinstance(said, bytes) else said
        raise InvalidInput(f"a pattern in privacy.patterns is not valid: {cause}", _HINT) from None
    if expression.search(""):
        raise InvalidInput(
            "a pattern in privacy.patterns fits the empty text", "use + in the place of * or ?"
        )
    return expression


def find(pattern: str, text: str) -> Iterator[Finding]:
    """A group named `secret` narrows what is redacted."""
    expression = compiled(pattern)
    group = expression.groupindex.get("secret", 0)
    # A stray byte becomes one "?", which keeps every offset.
    for match in expression.finditer(text.encode("utf-8", "replace").decode()):
        start, end = match.span(0 if match.group(group) is None else group)
        if start < end:
            yield Finding(start, end, "custom")
