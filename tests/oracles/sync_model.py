"""What a machine must and must not hold, worked out from who did what and who had heard of it.

It knows nothing of git or of the merge. Every wording of every entry has a token of its own.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Event:
    """One local change: the tokens that it brought and took, and the events that it knew of."""

    brought: frozenset[str]
    took: frozenset[str]
    knew: frozenset["Event"]


def faults(
    known: Iterable[Event], held: Counter[str], contexts: Mapping[str, set[Hashable]] = {}
) -> list[str]:
    known = list(known)
    found = []
    for token in sorted({token for event in known for token in event.brought} | held.keys()):
        births = [event for event in known if token in event.brought]
        deaths = [event for event in known if token in event.took]
        # A token brought back on one machine while another takes it away may go either way.
        must_stay = any(all(death in birth.knew for death in deaths) for birth in births)
        must_go = all(any(birth in death.knew for death in deaths) for birth in births)
        if must_stay and not held[token]:
            found.append(f"{token} is lost")
        if must_go and held[token]:
            found.append(f"{token} is resurrected")
        # What two machines each brought back is two entries where their contexts differ.
        if held[token] > max(1, min(len(births), len(contexts.get(token, ())))):
            found.append(f"{token} is there {held[token]} times")
    return found
