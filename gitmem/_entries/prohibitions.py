"""The gate that a rule's own words call for, found without a model."""

import re
from collections.abc import Sequence

from gitmem._entries import gates
from gitmem._entries.gates import Gate


def gate_for(
    text: str, lead_ins: Sequence[str], headings: Sequence[str], paths: Sequence[str]
) -> Gate | None:
    """`paths` are the globs of the files that the rule applies to."""
    found = re.match(r"(?i)(?:never|do not|don't) run `([^`]+)`", text)
    return gates.usable(f"command {found[1]}") if found else None
