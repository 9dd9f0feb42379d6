"""Making a scope's contents from its files. Only this part needs git and the parser."""

import json
from typing import Any

from gitmem._entries import grouping, passages
from gitmem._entries.passages import Passage, Rank
from gitmem._entries.tree import Node, file_order
from gitmem._home.scope import Scope
from gitmem._store.repository import Repository, explained
from gitmem._view.contents import Summary
from gitmem._view.roles import index_line, is_decision, is_index, rules_in

_LONGEST_DESCRIPTION = 240
_MOST_LISTED = 60


def build(
    scope: Scope, head: str, before: dict[str, Any], old_lines: dict[str, bytes]
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The header, and each file's line. `before` and `old_lines` spare it unchanged files."""
    files, lines = {}, {}
    with explained(scope.name):
        snapshot = Repository(scope).snapshot(head)
        versions = snapshot.versions()
        for path in sorted(versions, key=file_order):
            if path in before and before[path][0] == versions[path]:
                files[path], lines[path] = before[path], old_lines[path]
                continue
            for root in snapshot.file_tree(path).roots:
                found = grouping.of_file(root, scope.name)
                kept = [each for each in found if each.rank != Rank.FILLER]
                files[path] = versions[path], _summary(root, kept), passages.lifetimes(found)
                lines[path] = _line(kept)
        limited = [row[2] for row in files.values() if row[2]]
        every = snapshot.lifetimes(limited) if limited else []
    return {"head": head, "files": files, "lifetimes": every}, lines


def _line(found: list[Passage]) -> bytes:
    notes = " ".join([part.note for each in found for part in each.parts])
    return f"{notes}\t{json.dumps(found)}".encode()


def _summary(root: Node, found: list[Passage]) -> Summary:
    title, description = grouping.outline(root)
    counts, size = [0] * Rank.FILLER, 0
    for passage in found:
        counts[passage.rank] += len(passage.entries())
        size += sum(len(part.text) for part in passage.entries())
    below_title = 1 if title else 0
    sections = dict.fromkeys(t for each in found for t in each.headings[below_title:][:1])
    globs = dict.fromkeys(glob for each in found for glob in each.paths)
    in_index = is_index(found)
    listed: dict[str, str] = {}
    for line in filter(None, (index_line(each, in_index) for each in found)):
        listed[line.file] = listed.get(line.file) or line.words[:_LONGEST_DESCRIPTION]
    values = (part.values for each in found for part in each.parts)
    return Summary(
        title=title,
        description=description[:_LONGEST_DESCRIPTION],
        sections=list(sections)[:_MOST_LISTED],
        counts=counts,
        rules=sum(len(rules_in(each)) for each in found),
        size=size,
        globs=list(globs)[:_MOST_LISTED],
        listed=listed,
        is_index=in_index,
        has_conditions=bool(globs) or any("on_request" in v or "out_of_force" in v for v in values),
        has_plain_title=bool(title) and root.file.has_plain_title,
        has_decision=any(map(is_decision, found)),
    )
