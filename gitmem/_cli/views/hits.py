"""Search hits: the matching words in their snippet, and where to find the entry."""

from collections.abc import Callable, Iterator, Sequence

from gitmem._cli.text import Line, Span, short_id
from gitmem._cli.views.entries import badges
from gitmem.records import Hit


def hits(found: Sequence[Hit], own_scope: str, scope_name: Callable[[str], str]) -> Iterator[Line]:
    for hit in found:
        yield Line(("yellow", short_id(hit.id)), "  ", *_snippet(hit), *badges(hit), hang=10)
        details = [f"{hit.file}:{hit.line}", " > ".join(hit.section), f"score {hit.score:.2f}"]
        if hit.scope != own_scope:
            details.insert(0, scope_name(hit.scope))
        yield Line(" " * 10, ("dim", "  ".join(filter(None, details))), hang=10)


def _snippet(hit: Hit) -> Iterator[Span]:
    # One space for one character, so that the offsets still hold.
    text = hit.snippet.replace("\r", " ").replace("\n", " ")
    done = 0
    for start, end in sorted(hit.highlights):
        if start >= done:
            yield "", text[done:start]
            yield "match", text[start:end]
            done = end
    yield "", text[done:]
