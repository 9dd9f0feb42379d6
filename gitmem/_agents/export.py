"""Export: a scope's rules and the map of the rest, as plain markdown for other tools."""

import os
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby

from gitmem._agents import export_limit, memory_map
from gitmem._clients.client import Client, Situation
from gitmem._entries import marked_block
from gitmem._entries.passages import FRONT, Passage
from gitmem._home import disk, kinds, state
from gitmem._home.scope import Scope
from gitmem._projects import checkout
from gitmem._store import paths
from gitmem._text import to_text
from gitmem._view.audience import Audience
from gitmem._view.contents import Contents, Summary
from gitmem._view.view import Occasion, Reason, View
from gitmem._workspace import Path, Workspace
from gitmem.errors import GitmemError, InvalidInput
from gitmem.records import Export

_MAP_BYTES = 4000
_MAP = "\n### More notes\n\n`gitmem search WORDS{}` searches these:\n\n"


def export(workspace: Workspace, to: Path | None, with_global: bool, with_profile: bool) -> Export:
    if not to:
        text = _text(workspace, "", with_global, with_profile)
        _warn_if_cut(workspace, len(text.encode()))
        return Export(text=text)
    given = os.path.join(workspace.folder or os.sep, os.path.expanduser(to))
    # CLAUDE.md is often a link to AGENTS.md.
    path = os.path.realpath(given)
    if not os.path.isdir(os.path.dirname(path)) or (
        os.path.exists(path) and not os.path.isfile(path)
    ):
        raise InvalidInput(f"{to} cannot be written", "give a file in a folder that exists")
    with disk.explained():
        old, text, new = _refreshed(workspace, path, with_global, with_profile)
        if new != old:
            # In git's own folder, a draft that a kill leaves cannot be committed.
            drafts = checkout.find(os.path.dirname(path)).git_dir
            disk.replace_keeping_mode(path, new, 0o644, drafts)
        _warn_if_cut(workspace, max(map(export_limit.size_as_read, (given, path))))
    home, folder = workspace.home, workspace.scope.folder
    if workspace.scope.exists():
        known = state.EXPORTS.read(home, folder)
        state.EXPORTS.keep(home, {**known, path: [with_global, with_profile]}, folder)
    return Export(text=text, path=path, changed=new != old)


def _warn_if_cut(workspace: Workspace, size: int) -> None:
    if warning := export_limit.warning(size):
        workspace.warn(warning)


def _refreshed(workspace: Workspace, path: str, *asked: bool) -> tuple[bytes, str, bytes]:
    old = disk.read(path) or b""
    marked_block.holding(path, old, "")  # It refuses a bad file by name, which `without` cannot.
    text = _text(workspace, to_text(marked_block.without(old)), *asked)
    return old, text, marked_block.holding(path, old, text)


def behind(workspace: Workspace) -> Iterator[str]:
    """For each file whose block no longer says what memory does, the arguments that renew it."""
    for path, asked in state.EXPORTS.read(workspace.home, workspace.scope.folder).items():
        try:
            old, _, new = _refreshed(workspace, path, *asked)
        except (GitmemError, OSError):
            continue
        if new != old != marked_block.without(old):
            flags = [
                f for f, on in zip(("--with-global", "--with-profile"), asked, strict=True) if on
            ]
            yield shlex.join(["--to", path, *flags])


def _text(workspace: Workspace, known: str, with_global: bool, with_profile: bool) -> str:
    """`known` is the rest of the file, whose words are not repeated."""
    audience = Audience(Client("export"), Situation(os.sep))
    audience.add_instructions("AGENTS.md", known)
    view, parts = View(workspace, Occasion.EXPORT, audience), []
    for scope in _scopes(workspace, with_global or with_profile):
        contents, is_global = view.open(scope), scope.kind is kinds.GLOBAL
        files = []
        if with_global or workspace.is_global or not is_global:
            files = [path for path in contents.files if path != paths.PROFILE_FILE]
        if with_profile and is_global and paths.PROFILE_FILE in contents.files:
            files.append(paths.PROFILE_FILE)
        if body := _of_scope(workspace, view, contents, files):
            heading = scope.kind.heading if scope.kind.is_lasting else kinds.PROJECT.heading
            parts.append(f"## {heading}\n{body}")
    return "\n".join(parts)


def _scopes(workspace: Workspace, with_global: bool) -> list[Scope]:
    """What an agent reads, less global memory unless it is asked for. A session stands alone."""
    own = workspace.scope
    if own.kind.is_lasting:
        found = workspace.agent_scopes()
    else:
        found = [own, Scope.of_global(workspace.home)]
    if with_global or workspace.is_global:
        return found
    return [scope for scope in found if scope.kind is not kinds.GLOBAL]


def _of_scope(workspace: Workspace, view: View, contents: Contents, files: Sequence[str]) -> str:
    text, rows = "", []
    for path in files:
        summary, found = contents.files[path], view.file(contents.scope, path)
        passages = [each for each in found.passages if each.parts[-1].bullet != FRONT]
        if path == paths.PROFILE_FILE:
            text += workspace.scrubber(personal=True).clean(_sections(path, summary, passages))
            continue
        rules = [each for each in passages if each.is_rule and not contents.is_for_the_map(each)]
        text += _sections(path, summary, rules)
        rest = [each for each in found.passages if not each.is_rule]
        if rest or found.withheld[Reason.ON_REQUEST]:
            sections = "; ".join(dict.fromkeys(t for each in rest for t in each.headings[-1:]))
            rows.append(memory_map.Row(path, summary.description or sections or summary.title))
    if rows:
        flag = " --global" if contents.scope.kind is kinds.GLOBAL else ""
        text += _MAP.format(flag) + memory_map.draw(rows, _MAP_BYTES)
    return text


def _sections(path: str, summary: Summary, rules: Sequence[Passage]) -> str:
    text = ""
    for (headings, globs), run in groupby(rules, lambda e: (tuple(e.headings), tuple(e.paths))):
        first, *rest = run
        titles = headings[1:] if summary.has_plain_title else headings
        if path != paths.MAIN_FILE or not titles:
            titles = (path, *titles)
        text += f"\n### {' > '.join(titles)}\n\n"
        if globs:
            text += f"For {', '.join(f'`{glob}`' for glob in globs)}:\n\n"
        text += f"{first.joined(*rest).body()}\n"
    return text
