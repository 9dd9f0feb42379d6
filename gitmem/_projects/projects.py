"""Project identity: which memory a folder, an id or a name stands for."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

import gitmem
from gitmem._home import kinds
from gitmem._home.conversations import Conversation
from gitmem._home.home import Home
from gitmem._home.scope import Scope, is_id, scopes
from gitmem._projects.checkout import Checkout, find
from gitmem._projects.origin import normalise
from gitmem._projects.registry import Registry, Row, editing
from gitmem.errors import Ambiguous, NotFound

if TYPE_CHECKING:
    from gitmem.records import Project


class Identity(NamedTuple):
    """A project. The memory of each id in `absorbs` is waiting to be joined into `id`."""

    id: str
    name: str
    origin: str | None = None
    root: str | None = None
    absorbs: tuple[str, ...] = ()
    checkout: Checkout | None = None
    moved_from: str | None = None
    is_new: bool = False
    """Whether its checkout has yet to be recorded where it now is."""
    is_provisional: bool = False
    """Whether its id comes from the salt of a store that does not exist yet."""


def identify(home: Home, wanted: str | None = None, here: str | None = ".") -> Identity:
    """The project of a path, id, id prefix, name or origin; by default the one `here`."""
    registry = Registry(home)
    if not wanted:
        if not here or not os.path.isdir(here):
            raise NotFound(
                "the current folder no longer exists", "change to another, or pass --project"
            )
        return _of_folder(home, registry, here)
    path = os.path.join(here or "", os.path.expanduser(wanted))
    if not os.path.exists(path) or wanted in registry.projects:
        return _of_id(registry, _look_up(home, registry, wanted))
    found = _of_folder(home, registry, path if os.path.isdir(path) else os.path.dirname(path))
    is_path = wanted.startswith((".", "~")) or os.path.isabs(wanted)
    if not is_path and (others := _named(registry, wanted) - {found.id}):
        raise Ambiguous(
            f'"{wanted}" is both a folder here, which belongs to project {found.name}, '
            "and the name of another project",
            f"give ./{wanted} for the folder, or the other's id: {', '.join(sorted(others))}",
        )
    return found


def folder_for(home: Home, record: Conversation, folder: str) -> str:
    """Where a conversation's project is. It stays the same when the agent changes into another."""
    project, root = record.get("project"), record.get("root")
    if not (isinstance(project, str) and isinstance(root, str)):
        return folder
    if folder == root or not os.path.isdir(root):
        return folder
    is_same = os.path.isdir(folder) and identify(home, folder).id == follow(home, project)
    return folder if is_same else root


def _named(registry: Registry, text: str) -> set[str]:
    """The projects that have this name or origin, or an origin that ends so."""
    folded, origin = text.casefold(), normalise(text)
    return {
        registry.follow(id)
        for id, row in registry.projects.items()
        if str(row.get("name")).casefold() == folded
        or (row.get("origin") and row["origin"] == origin)
        or f"/{row.get('origin') or ''}".endswith(f"/{folded}")
    }


def remember(home: Home, identity: Identity) -> None:
    """Record a checkout, so that it is recognised after a move or a change of origin."""
    checkout = identity.checkout
    if checkout is None:
        return
    registry = Registry(home)
    before = registry.checkouts.get(checkout.root, {})
    row: Row = {
        "id": identity.id,
        "origin": checkout.origin,
        "git": checkout.git_dir is not None,
        "mark": checkout.signature(),
        # Kept until the join is redirected, so that an interrupted join is taken up again.
        "earlier": [id for id in identity.absorbs if registry.follow(id) != identity.id],
    }
    unchanged = all(before.get(key) == value for key, value in row.items())
    row["commit"] = (before.get("commit") if unchanged else None) or checkout.root_commit()
    if row == before and identity.id in registry.projects:
        return
    with editing(home) as registry:
        if identity.moved_from:
            registry.checkouts.pop(identity.moved_from, None)
        registry.checkouts[checkout.root] = row
        registry.unplaced = [id for id in registry.unplaced if id != identity.id]
        registry.projects[identity.id] = {"name": identity.name, "origin": identity.origin}


def redirect(home: Home, old: str, new: str) -> None:
    """Send everything that asks for `old` to `new`."""
    for id in (old, new):
        Scope.of_project(home, id)
    if old != new and Registry(home).redirects.get(old) != new:
        with editing(home) as registry:
            registry.redirects[old] = new


def follow(home: Home, id: str) -> str:
    """The id that holds a project's memory now. A cycle settles on its smallest id."""
    return Registry(home).follow(id)


def scope_of(home: Home, id: str) -> Scope:
    return Scope.of_project(home, follow(home, id))


def label(home: Home, id: str, name: str | None, origin: str | None) -> None:
    """Name a project that arrived by sync. What a local checkout says of it comes first."""
    Scope.of_project(home, id)
    origin = _printable(origin, 500)
    if origin and ("://" in origin or "@" in origin.partition("/")[0]):
        origin = normalise(origin)
    row = {"name": _printable(name, 100) or id, "origin": origin}
    registry = Registry(home)
    is_local = any(each["id"] == id for each in registry.checkouts.values())
    if registry.projects.get(id) != row and not (is_local and id in registry.projects):
        with editing(home) as registry:
            registry.projects[id] = row


def known(home: Home, current: str) -> list[Project]:
    """The projects that have memory in this store, by name."""
    registry = Registry(home)
    ids = {registry.follow(scope.id) for scope in scopes(home, kinds.PROJECT)}
    found = [_describe(registry, id, is_current=id == current) for id in ids]
    return sorted(found, key=lambda project: (project.name.casefold(), project.id))


def describe(home: Home, id: str) -> Project:
    """What is known of a project; one that nothing has named goes by its id."""
    registry = Registry(home)
    return _describe(registry, registry.follow(id))


def _describe(registry: Registry, id: str, *, is_current: bool = False) -> Project:
    # A hook identifies projects too, and cannot afford the dataclasses.
    from gitmem.records import Project  # noqa: PLC0415

    identity, roots = _of_id(registry, id), registry.roots(id)
    return Project(
        id=id, name=identity.name, origin=identity.origin, paths=roots, current=is_current
    )


def _of_id(registry: Registry, id: str) -> Identity:
    id = registry.follow(id)
    row = next((registry.projects[a] for a in registry.aliases(id) if a in registry.projects), {})
    root = next(filter(os.path.isdir, registry.roots(id)), None)
    return Identity(id, row.get("name") or id, row.get("origin"), root)


def _look_up(home: Home, registry: Registry, wanted: str) -> str:
    ids = registry.ids() | {scope.id for scope in scopes(home, kinds.PROJECT)}
    text = wanted.removeprefix("project:")
    if text in ids:
        return text
    if row := registry.checkouts.get(os.path.realpath(os.path.expanduser(wanted))):
        return str(row["id"])
    by_prefix = {registry.follow(id) for id in ids if text and id.startswith(text.casefold())}
    found = sorted(_named(registry, text) or by_prefix)
    if len(found) == 1:
        return found[0]
    shown = normalise(text) if "://" in wanted else wanted
    if found:
        options = [_of_id(registry, id) for id in found]
        listed = ", ".join(f"{p.id} ({p.origin or p.root or p.name})" for p in options)
        raise Ambiguous(f'"{shown}" fits {len(found)} projects', f"use one of these ids: {listed}")
    near = gitmem._spelling.closest(
        text, [str(row.get("name")) for row in registry.projects.values()]
    )
    raise NotFound(
        f'no project or folder "{shown}"',
        f'did you mean "{near}"?' if near else "`gitmem project list` shows the projects",
    )


def _of_folder(home: Home, registry: Registry, folder: str) -> Identity:
    folder = os.path.realpath(folder)
    inside = os.path.join(os.path.realpath(home.memory("projects")), "")
    # Someone who went to `gitmem path` to edit the files is still working on that project.
    if folder.startswith(inside) and is_id(id := folder[len(inside) :].split(os.sep)[0]):
        return _of_id(registry, id)

    checkout = find(folder)
    # Asked before the salt is, since another process may create the store in between.
    is_provisional = not checkout.origin and not home.exists()
    was_at = _recognise(registry, checkout)
    row = registry.checkouts[was_at] if was_at else {}
    if row and checkout.origin in (None, row.get("origin")):
        own = row["id"]
    elif checkout.origin:
        own = _hash("origin", checkout.origin)
    else:
        own = _path_id(home, registry, checkout.root)
    id = registry.follow(own)
    earlier = [row["id"], *row.get("earlier", ())] if row else []
    # Memory that was imported from Cast before gitmem had seen this folder waits under this id.
    if (
        not row
        and (waiting := cast_id(checkout.root)) in registry.projects.keys() - registry.redirects
    ):
        earlier.append(waiting)
    absorbs = tuple(sorted({registry.follow(each) for each in earlier} - {id}))

    name = os.path.basename(checkout.origin or checkout.root).removesuffix(".git")
    origin = checkout.origin
    recorded = registry.projects.get(id)
    is_namesake = origin is not None and id == _hash("origin", origin)
    if recorded and not is_namesake and (own != id or recorded.get("origin") not in (None, origin)):
        # A checkout that was linked to a project does not rename it.
        name, origin = recorded.get("name", name), recorded.get("origin") or origin
    return Identity(
        id,
        _printable(name, 100) or checkout.root,
        origin,
        checkout.root,
        absorbs,
        checkout=checkout,
        moved_from=was_at if was_at != checkout.root else None,
        is_new=was_at != checkout.root,
        is_provisional=is_provisional,
    )


def _recognise(registry: Registry, checkout: Checkout) -> str | None:
    """The root under which this very checkout was recorded, if it was."""
    here = registry.checkouts.get(checkout.root)
    if here and _is_same(here, checkout):
        return checkout.root
    is_git = checkout.git_dir is not None
    inode = f"{os.stat(checkout.git_dir or checkout.root).st_ino}:"
    elsewhere = {
        root: row
        for root, row in registry.checkouts.items()
        if root != checkout.root and row.get("git") == is_git
    }
    for root, row in elsewhere.items():
        signature = row.get("mark") or ""
        if (
            signature.startswith(inode)
            and signature == checkout.signature()
            and _is_same(row, checkout)
        ):
            return root
    if is_git and not checkout.origin:
        # A move to another disk keeps only the history. A copy is a project of its own.
        for root, row in elsewhere.items():
            is_gone = row.get("commit") and not row.get("origin") and not os.path.exists(root)
            if is_gone and checkout.grew_from(row["commit"]):
                return root
    return None


def _is_same(row: Row, checkout: Checkout) -> bool:
    """Whether a checkout is the recorded one, asking git only when nothing cheaper can tell."""
    if not row.get("git"):
        return not checkout.was_cloned()
    if checkout.git_dir is None:
        return False
    if checkout.origin and checkout.origin == row.get("origin"):
        return True
    commit = row.get("commit")
    origin_changed = checkout.origin and row.get("origin")
    if row.get("mark") and row["mark"] == checkout.signature() and not (origin_changed and commit):
        return True
    return checkout.grew_from(commit) if commit else False


def _path_id(home: Home, registry: Registry, root: str) -> str:
    """The first id for this path that no earlier occupant of the path has taken."""
    salt = home.salt()
    taken = {row["id"] for row in registry.checkouts.values()}
    taken.update(registry.projects.keys() - registry.unplaced, registry.redirects)
    occupant = 0
    while (id := _hash("path", salt, os.path.normcase(root), str(occupant))) in taken:
        occupant += 1
    return id


def cast_id(folder: str) -> str:
    """The name that Cast gives to a project's folder."""
    return _hash(folder)


def _hash(*parts: str) -> str:
    from hashlib import sha256  # noqa: PLC0415

    return sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:16]


def _printable(text: str | None, limit: int) -> str | None:
    """One short line with no control characters, fit to show on a terminal."""
    letters = (c if c.isprintable() else " " for c in (text or "")[:limit])
    return " ".join("".join(letters).split()) or None
