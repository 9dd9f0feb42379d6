"""A scope as a plain folder of text files, for a model that edits files. Each edit is a commit."""

from collections.abc import Callable, Iterable

from gitmem import _recovery
from gitmem._entries import document, encoding
from gitmem._home.scope import Scope
from gitmem._store import armed, paths, side_effects
from gitmem._store.message import CommitSpec
from gitmem._store.paths import file_name
from gitmem._store.snapshot import Snapshot
from gitmem._store.transaction import Transaction
from gitmem._text import to_text
from gitmem._workspace import Workspace
from gitmem.errors import Disabled, InvalidInput, NotFound


class Folder:
    """Only markdown files are memory, so `notes.txt` is stored as `notes.txt.md`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def _scope(self) -> Scope:
        scope = self._workspace.scope
        if not scope.kind.agents_read:
            raise InvalidInput(
                "a model may not use a team's memory unreviewed", "give the Memory an `agent`"
            )
        return scope

    @_recovery.recovering
    def look(self, name: str) -> str | dict[str, int]:
        """A file's text, or the sizes of the files in a folder."""
        if not self._workspace.settings["enabled"]:
            raise Disabled("memory is switched off", "do not call this tool again")
        with self._workspace.reading(self._scope()) as history:
            state = history.state()
            if name and (path := _stored(name, state.files)) in state.files:
                return _text(state, path)
            inside = _matching(name, state) if name else filter(paths.is_markdown, state.files)
            return {_shown(path): len(state.data(state.files[path])) for path in sorted(inside)}

    @_recovery.recovering
    def write(self, name: str, rewrite: Callable[[str], str], *, create: bool = False) -> None:
        """`rewrite` runs under the scope's lock, so no other writer's change can be lost."""
        _stored(name, ())
        with self._workspace.writing(self._scope()) as work:
            path = _stored(name, work.head.files)
            if path not in work.head.files and not create:
                raise NotFound(f'no file "{name}"', "view the folder to see what is there")
            old = work.head.document(path)
            text = rewrite(_text(work.head, path) if old else "").replace("\r\n", "\n")
            try:
                data = text.encode()
            except UnicodeEncodeError:
                raise InvalidInput("the text is not valid Unicode", "give plain text") from None
            if old:
                form = old.format._replace(final_newline=text.endswith("\n"))
                encoding.require_room(path, form, text)
                data = encoding.encode(text, form)
            self._commit(work, work.head.changed({path: document.parse(data)}))

    @_recovery.recovering
    def delete(self, name: str) -> None:
        _stored(name, ())
        with self._workspace.writing(self._scope()) as work:
            gone = dict.fromkeys(_matching(name, work.head))
            self._commit(work, work.head.changed(gone), f"Delete {name}")

    @_recovery.recovering
    def rename(self, name: str, new_name: str) -> None:
        for each in (name, new_name):
            _stored(each, ())
        with self._workspace.writing(self._scope()) as work:
            head, moves = work.head, {}
            for path in _matching(name, head):
                rest = "" if path == _stored(name, head.files) else path[len(name) :]
                moves[path] = _stored(new_name + rest, head.files)
            if taken := sorted(head.files.keys() & moves.values()):
                raise InvalidInput(f'"{_shown(taken[0])}" exists already', "choose another name")
            files = {new: head.data(head.files[old]) for old, new in moves.items()}
            renamed = head.changed({**dict.fromkeys(moves), **files})
            self._commit(work, renamed, f"Rename {name} to {new_name}")

    def _commit(self, work: Transaction, new: Snapshot, summary: str | None = None) -> None:
        # Without an agent's name the write path takes this for a person's change.
        if not self._workspace.agent:
            armed.require_untouched(side_effects.added_to(work.head.diff(new), work.head, new))
        work.commit(new, CommitSpec(self._workspace.kind, summary), by_model=True)


def _stored(name: str, existing: Iterable[str]) -> str:
    if not paths.is_safe(name):
        raise InvalidInput(f'"{name[:200]}" is not a path inside memory', "give a plain file name")
    return file_name(name if paths.is_markdown(name) else f"{name}.md", existing)


def _shown(path: str) -> str:
    return (
        path[:-3]
        if "." in path[:-3].rpartition("/")[2][1:] and not paths.is_markdown(path[:-3])
        else path
    )


def _matching(name: str, state: Snapshot) -> list[str]:
    """The file of that name, or else those in the folder of that name."""
    if (path := _stored(name, state.files)) in state.files:
        return [path]
    if inside := [p for p in state.files if p.startswith(f"{name}/") and paths.is_markdown(p)]:
        return inside
    raise NotFound(f'no file or folder "{name}"', "view the folder to see what is there")


def _text(state: Snapshot, path: str) -> str:
    return to_text(state.data(state.files[path])).replace("\r\n", "\n")
