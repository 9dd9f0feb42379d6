"""The remotes, and where each scope goes. A scope has one remote at most."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from gitmem._home import kinds, state
from gitmem._home.home import Home
from gitmem._home.kinds import ScopeKind
from gitmem._home.scope import Scope, scopes
from gitmem._projects import sessions
from gitmem._projects.origin import normalise
from gitmem._projects.registry import Registry
from gitmem._store.paths import CLAUDE_FOLDER
from gitmem._sync import exclusion
from gitmem._sync.transport.address import Address
from gitmem.errors import InvalidInput
from gitmem.records import Remote

if TYPE_CHECKING:
    from gitmem._store.history import History


class Remotes:
    """The remotes that were chosen. They are kept outside the scopes, which may be deleted."""

    def __init__(self, home: Home) -> None:
        data = state.REMOTES.read(home)
        self.personal = Address(str(data["personal"])) if data.get("personal") else None
        self.all = data.get("all") is True
        self.own: dict[str, Address | None] = {
            id: Address(str(url)) if url else None for id, url in data.get("projects", {}).items()
        }
        """By project. None once its remote is removed: a team's memory is then kept here."""
        self.teams = {id: Address(str(url)) for id, url in data.get("teams", {}).items()}
        """By the id of the team scope."""

    def shared(self) -> list[Address]:
        return [*filter(None, self.own.values()), *self.teams.values()]


@contextmanager
def editing(home: Home) -> Iterator[Remotes]:
    home.create()
    with state.REMOTES.locked(home):
        remotes = Remotes(home)
        yield remotes
        record = {
            "personal": remotes.personal and remotes.personal.url,
            "all": remotes.all,
            "projects": {id: address and address.url for id, address in remotes.own.items()},
            "teams": {id: address.url for id, address in remotes.teams.items()},
        }
        state.REMOTES.write(home, record)


class Routes:
    """One reading of the remotes, the projects and the exclusions."""

    def __init__(self, home: Home, settings: Mapping[str, Any]) -> None:
        self.home = home
        self.remotes = Remotes(home)
        self.registry = Registry(home)
        self.sessions: bool = settings["sync.sessions"]
        self._globs = exclusion.globs(settings["sync.exclude"])
        heard = state.NOTICES.read(home)
        # What this machine once announced is decided by its settings as they are now.
        self._hashed = [
            text
            for path, text in heard.get("files", {}).items()
            if path.startswith("exclude/") and path not in heard.get("own", ())
        ]

    def address(self, scope: Scope) -> Address | None:
        if scope.kind is kinds.PROJECT and self.has_own(scope.id):
            return self.own(scope.id)
        if scope.kind.syncs == "with the team":
            return self.remotes.teams.get(scope.id)
        if self.is_asked(scope.kind) and not self.withheld(scope):
            return self.remotes.personal
        return None

    def is_asked(self, kind: ScopeKind) -> bool:
        """Whether the person wants scopes of this kind on the personal remote."""
        asked = {"always": True, "with projects": self.remotes.all, "with sessions": self.sessions}
        return asked.get(kind.syncs, False)

    def goes_elsewhere(self, scope: Scope) -> bool:
        """Whether the scope has a remote that is not the personal one."""
        if scope.kind.syncs == "with the team":
            return True
        return scope.kind is kinds.PROJECT and self.has_own(scope.id)

    def has_own(self, project: str) -> bool:
        return any(id in self.remotes.own for id in self.registry.aliases(project))

    def own(self, project: str) -> Address | None:
        return next(filter(None, map(self.remotes.own.get, self.registry.aliases(project))), None)

    def withheld(self, scope: Scope) -> bool:
        """Whether it is kept from the personal remote. A session shares its project's lot."""
        if scope.kind.syncs == "always":
            return False
        id = scope.id if scope.kind.is_by_project else sessions.project_of(self.home, scope.id)
        if not id or id in self.registry.unplaced:
            # What is not known to be allowed stays here, if anything at all is meant to.
            return bool(self._globs or self._hashed or self.remotes.own)
        return self.has_own(id) or self.is_excluded(id)

    def is_excluded(self, project: str) -> bool:
        if not self._globs and not self._hashed:
            return False
        known_by = self._known_by(project)
        return exclusion.fits(self._globs, known_by) or any(
            exclusion.fits_hashed(hashed_glob, known_by) for hashed_glob in self._hashed
        )

    def own_hashed(self) -> set[str]:
        """This machine's patterns, and the projects they fit, whose paths differ elsewhere."""
        ids = self.registry.ids() if self._globs else ()
        fitting = [id for id in ids if exclusion.fits(self._globs, self._known_by(id))]
        return set(map(exclusion.hashed_glob, self._globs + exclusion.globs(fitting)))

    def _known_by(self, project: str) -> list[str]:
        ids = self.registry.aliases(project)
        here = {root: row for root, row in self.registry.checkouts.items() if row["id"] in ids}
        rows = [*(self.registry.projects.get(id, {}) for id in ids), *here.values()]
        names = [row.get(key) for row in rows for key in ("origin", "name")]
        return exclusion.subjects([*ids, *names], here)

    def label(self, project: str) -> tuple[str, str | None]:
        """A project's name and origin."""
        rows = map(self.registry.projects.get, self.registry.aliases(project))
        row = next(filter(None, rows), {})
        return row.get("name") or project, row.get("origin")

    def name(self, scope: Scope) -> str:
        name = self.label(scope.id)[0] if scope.kind.is_by_project else scope.id
        return scope.kind.title.format(name)

    def project(self, id: str) -> Scope:
        return Scope.of_project(self.home, self.registry.follow(id))

    def local(self) -> list[Scope]:
        """The scopes that are here or have a remote of their own, each under its present name."""
        found = [Scope.of_global(self.home), *map(self.project, self.remotes.own)]
        found += [Scope.of_kind(self.home, kinds.TEAM, id) for id in self.remotes.teams]
        found += [self.project(s.id) if s.kind is kinds.PROJECT else s for s in scopes(self.home)]
        return list({scope.name: scope for scope in found}.values())

    def addresses(self) -> list[Address]:
        chosen = [self.remotes.personal, *map(self.own, self.remotes.own)]
        chosen += self.remotes.teams.values()
        return list({address.key: address for address in chosen if address}.values())

    def is_personal(self, address: Address) -> bool:
        return self.remotes.personal is not None and self.remotes.personal.key == address.key

    def goes_to(self, scope: Scope, address: Address) -> bool:
        own = self.address(scope)
        return own is not None and own.key == address.key

    def records(self) -> list[Remote]:
        found = []
        local = self.local()
        if personal := self.remotes.personal:
            sent = [scope.name for scope in local if self.goes_to(scope, personal)]
            kept = [
                scope.name
                for scope in local
                if self.is_asked(scope.kind) and scope.exists() and not self.address(scope)
            ]
            found.append(
                Remote(
                    url=personal.shown,
                    all=self.remotes.all,
                    scopes=tuple(sent),
                    excluded=tuple(kept),
                )
            )
        for scope in local:
            if scope.kind is kinds.PROJECT and (own := self.own(scope.id)):
                found.append(Remote(url=own.shown, project=scope.id, scopes=(scope.name,)))
        for id, address in self.remotes.teams.items():
            found.append(Remote(url=address.shown, project=id, scopes=(f"team:{id}",), team=True))
        return found


def require_apart(address: Address, others: Iterable[Address | None], role: str) -> None:
    if any(other and normalise(other.url) == normalise(address.url) for other in others):
        raise InvalidInput(
            f"{address.shown} is already {role}",
            "use another repository, so that your own memory never reaches a team",
        )


def published(history: History) -> str:
    """What goes with a whole scope that a person may not think of, as the end of a sentence."""
    state = history.state()
    adopted = sum(path.startswith(f"{CLAUDE_FOLDER}/") for path in state.files)
    parts = {
        "entries": len(state.claimed()),
        "files adopted from Claude Code, which may describe you": adopted,
        "forgotten or reworded entries, in its history": len(history.departed()),
    }
    listed = "; ".join(f"{what}: {number:,}" for what, number in parts.items() if number)
    return f" ({listed})" if listed else ""
