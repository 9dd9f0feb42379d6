"""Standing in for personal data in what goes to a model, and putting it back in the reply."""

import re
from collections import Counter
from collections.abc import Callable, Container, Mapping
from typing import Any

from gitmem._privacy import personal
from gitmem._privacy.findings import PERSONAL, Finding, replaced
from gitmem._privacy.scrubber import Scrubber, apart_from_own

_STAND_IN = rf"\[({'|'.join(PERSONAL)}|private)[-_ ](\d{{1,6}})\]"


def each_text(value: Any, change: Callable[[str], str], skip: Container[str] = ()) -> Any:
    """A JSON value with its strings changed, but for keys and what stands under those in `skip`."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {
            k: item if k in skip else each_text(item, change, skip) for k, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [each_text(item, change, skip) for item in value]
    return value


class Pseudonymiser:
    """One value has one stand-in, such as `[email-1]`, through all the requests of a run.

    A secret has none: it is redacted, so that no reply can bring it into memory. What this
    person keeps private has one if the others in a shared scope know it, and so is theirs to keep.
    """

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber._replace(personal=False)
        self._stand_ins: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._taken: set[str] = set()

    def cover(self, value: Any, skip: Container[str] = ()) -> Any:
        each_text(value, self._reserve)
        return each_text(value, self._cover, skip)

    def uncover(self, value: Any) -> Any:
        def original(match: re.Match[str]) -> str:
            if match[0] in self._taken and match[0] not in self._values:
                return match[0]
            return self._values.get(f"[{match[1].lower()}-{match[2]}]", match[0])

        return each_text(value, lambda text: re.sub(_STAND_IN, original, text, flags=re.I))

    def _reserve(self, text: str) -> str:
        """What already looks like a stand-in must come back as it is."""
        self._taken.update(match[0] for match in re.finditer(_STAND_IN, text, re.I))
        return text

    def _cover(self, text: str) -> str:
        text = self._scrubber.clean(text)

        def stand_in(finding: Finding) -> str:
            value = text[finding.start : finding.end]
            while value not in self._stand_ins:
                self._counts[finding.kind] += 1
                name = f"[{finding.kind}-{self._counts[finding.kind]}]"
                if name not in self._taken:
                    self._stand_ins[value], self._values[name] = name, value
            return self._stand_ins[value]

        found = [*self._still_private(text), *personal.find(text)]
        return replaced(text, apart_from_own(found, text), stand_in)

    def _still_private(self, clean: str) -> list[Finding]:
        if self._scrubber.is_local:
            return []
        strict = self._scrubber._replace(is_public=lambda _: False)
        return [each._replace(kind="private") for each in strict.find(clean)]
