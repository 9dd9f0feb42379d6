"""Stale entries, each with the commits that outdated it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gitmem._cli.text import Line, short_id, short_rev
from gitmem._cli.views.entries import entry_block
from gitmem.records import Stale


def stale(found: Sequence[Stale], command: Callable[..., str]) -> Iterator[Line]:
    for item in found:
        yield from entry_block(replace(item.entry, stale=None), indent="")
        for missing in item.missing:
            where = "" if missing.kind == "file" else f" ({missing.file})"
            fate = f"renamed to {missing.renamed_to}" if missing.renamed_to else "removed"
            yield Line(
                " " * 10,
                ("red", missing.name),
                f"{where} was {fate} in ",
                ("yellow", short_rev(missing.commit)),
                ("dim", f"  {missing.time[:10]}  {missing.summary}"),
                hang=12,
            )
    if found:
        id = short_id(found[0].entry.id)
        yield Line()
        yield Line(
            ("dim", "Correct one: "),
            command("edit", id),
            ("dim", "    Drop it: "),
            command("forget", id),
        )
