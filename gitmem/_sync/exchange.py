"""A sync with one remote: one fetch, a merge for each scope that needs it, and one push."""

import random
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from gitmem._home import kinds
from gitmem._home.scope import Damaged, Scope
from gitmem._projects.shared import is_shared
from gitmem._store.repository import explained
from gitmem._sync import branches, joins, notices
from gitmem._sync.branches import ScopeBranches
from gitmem._sync.notices import Notices
from gitmem._sync.routes import Routes
from gitmem._sync.scope_sync import ScopeSync
from gitmem._sync.sync_log import SyncLog
from gitmem._sync.transport.address import Address
from gitmem._sync.transport.cache import Refusal, RemoteCache
from gitmem._sync.transport.faults import RuleBroken
from gitmem._workspace import Workspace
from gitmem.errors import GitmemError, NotFound
from gitmem.records import SyncResult

_ROUNDS = 30
_TRIES_WITHOUT_A_RIVAL = 3
_SECONDS_TO_QUEUE = 600


def sync(
    workspace: Workspace, only: Sequence[Scope], dry_run: bool, pull: bool
) -> list[SyncResult]:
    routes = Routes(workspace.home, workspace.settings)
    addresses = routes.addresses()
    if not addresses:
        raise NotFound("there is no remote to sync with", "set one with `gitmem remote add URL`")
    if only:
        only, first = [scope for scope in only if routes.address(scope)], only[0]
        if not only:
            raise NotFound(
                f"{routes.name(first)} is not synced with any remote",
                "`gitmem remote list` shows what each remote receives",
            )
        addresses = [each for each in addresses if any(routes.goes_to(s, each) for s in only)]
    try:
        return [
            result
            for each in addresses
            for result in Exchange(workspace, each, only, dry_run, pull).run()
        ]
    finally:
        workspace.progress("")


def cache_of(workspace: Workspace, address: Address, scopes: Sequence[Scope]) -> RemoteCache:
    timeout = workspace.settings["sync.timeout"]
    return RemoteCache(workspace.home, address, timeout, workspace.progress, scopes)


def _still_there(error: GitmemError) -> GitmemError:
    return GitmemError(
        f"the remote still holds what was purged: {error.message}",
        "allow force-pushes to the branches under gitmem/, and run `gitmem sync`",
    )


class Exchange:
    def __init__(
        self,
        workspace: Workspace,
        address: Address,
        only: Sequence[Scope],
        dry_run: bool,
        pull: bool,
    ) -> None:
        self._workspace, self._only, self._dry_run = workspace, only, dry_run
        self._address, self._pull = address, pull
        self._home = workspace.home
        self._routes = Routes(workspace.home, workspace.settings)
        shared = [] if self._routes.is_personal(address) else filter(self._is_wanted, self._local())
        self._cache = cache_of(workspace, address, list(shared))
        self._log = SyncLog(workspace.home, address)
        self._syncs: dict[str, ScopeSync] = {}
        self._notices: Notices | None = None
        self._tries: Counter[tuple[str, str | None]] = Counter()
        self._refetched = False

    def run(self) -> list[SyncResult]:
        self._workspace.progress(f"Connecting to {self._address.shown}")
        try:
            # This lock is the remote's. A scope's own is held for its merge alone.
            with self._cache.locked(_SECONDS_TO_QUEUE):
                self._log = SyncLog(self._home, self._address)
                self._converse()
                if any(scope_sync.met_purge for scope_sync in self._syncs.values()):
                    self._cache.discard()
                results = self._results()
                self._log.save()
                return results
        except GitmemError as error:
            self._fail_all(error)
            return self._results()

    def _converse(self) -> None:
        for number in range(_ROUNDS):
            try:
                if self._round(last=number == _ROUNDS - 1):
                    return
            except GitmemError as error:
                if not isinstance(error, Damaged) or self._refetched:
                    self._fail_all(error)
                    return
                # The damage may be in the cache, which costs only a fetch to rule out.
                self._refetched = True
                self._cache.discard()
            time.sleep(random.uniform(0, min(2.0, 0.05 * 2**number)))

    def _round(self, *, last: bool) -> bool:
        """False if a push lost a race, and another round is needed."""
        self._reroute()
        personal = self._routes.is_personal(self._address)
        wanted = self._prefixes(personal)
        tips = self._cache.fetch(wanted)
        with explained(self._address.shown):
            offers = self._hear(tips) if personal else {}
            if self._prefixes(personal) != wanted:
                # The notices have named another branch of the project.
                return False
            sides = self._branches(tips, personal)
        self._join_strays()
        sending: dict[str, ScopeSync] = {}
        for count, remote_side in enumerate(sides, 1):
            scope_sync = self._scope_sync(remote_side)
            with self._guarding(scope_sync):
                if scope_sync.error or scope_sync.is_idle():
                    continue
                name = self._routes.name(remote_side.scope)
                self._workspace.progress(f"Merging {name} ({count} of {len(sides)})")
                if self._dry_run:
                    scope_sync.dry_run(pull=self._pull)
                elif commit := scope_sync.take_in(pull=self._pull):
                    offers |= {**scope_sync.replacements, remote_side.branch: commit}
                    sending |= dict.fromkeys(
                        [*scope_sync.replacements, remote_side.branch], scope_sync
                    )
        return self._send(offers, sending, tips, last=last)

    def _prefixes(self, personal: bool) -> list[str]:
        if personal:
            return branches.prefixes(self._routes, self._only)
        found = set()
        for scope in filter(self._is_wanted, self._local()):
            # Until a branch is known to be the scope's, any there may be.
            known = self._log.rows[scope.name].get("tips", ()) if self._only else ()
            found |= {*known, scope.folder} if known else {scope.folder.removesuffix(scope.id)}
        return sorted(found)

    def _hear(self, tips: Mapping[str, str]) -> dict[str, str]:
        """Act on the other machines' notices before any scope moves, and offer this one's."""
        view = self._cache.view()
        branches.label_newcomers(self._routes, view, tips)
        self._notices = Notices(self._reroute(), view, tips.get(notices.BRANCH))
        self._notices.keep()
        if self._dry_run:
            self._reroute()
            return {}
        self._notices.adopt(self._routes)
        self._reroute()
        commit = None if self._pull else self._notices.announce(self._routes)
        return {notices.BRANCH: commit} if commit else {}

    def _reroute(self) -> Routes:
        self._routes = Routes(self._home, self._workspace.settings)
        return self._routes

    def _branches(self, tips: Mapping[str, str], personal: bool) -> list[ScopeBranches]:
        routes, view = self._routes, self._cache.view()
        if personal:
            sides = branches.personal(
                routes, view, tips, self._workspace.settings["gc.session_days"]
            )
        else:
            sides = []
            for kind in kinds.STORED:
                if alike := [scope for scope in self._local() if scope.kind is kind]:
                    sides += branches.team(routes, view, tips, alike, self._log, self._address)
        return [remote_side for remote_side in sides if self._is_wanted(remote_side.scope)]

    def _local(self) -> list[Scope]:
        return [s for s in self._routes.local() if self._routes.goes_to(s, self._address)]

    def _is_wanted(self, scope: Scope) -> bool:
        only = (self._routes.project(s.id) if s.kind is kinds.PROJECT else s for s in self._only)
        return not self._only or scope.name in (each.name for each in only)

    def _join_strays(self) -> None:
        if not self._dry_run:
            for old, new in joins.strays(self._home):
                try:
                    joins.join(self._home, old, new)
                except GitmemError as error:
                    self._workspace.warn(
                        f"project {old} is not yet joined to {new}: {error.message}"
                    )

    def _scope_sync(self, remote_side: ScopeBranches) -> ScopeSync:
        name = remote_side.scope.name
        team = is_shared(remote_side.scope)
        new = ScopeSync(
            remote_side, self._cache, self._log.rows[name], self._workspace.progress, team=team
        )
        scope_sync = self._syncs.setdefault(name, new)
        scope_sync.remote_side = remote_side
        scope_sync.error = scope_sync.error or remote_side.refusal
        return scope_sync

    @contextmanager
    def _guarding(self, scope_sync: ScopeSync) -> Iterator[None]:
        """One scope's failure is its own."""
        try:
            with explained(scope_sync.scope.name):
                yield
        except GitmemError as error:
            if isinstance(error, Damaged) and not self._refetched:
                raise
            scope_sync.error = error

    def _send(
        self,
        offers: dict[str, str],
        syncs: dict[str, ScopeSync],
        tips: Mapping[str, str],
        *,
        last: bool,
    ) -> bool:
        if offers:
            self._workspace.progress(f"Sending to {self._address.shown}")
        leases = {b: tips[b] for b, scope_sync in syncs.items() if b in scope_sync.replacements}
        refusals = self._push(offers, leases) if offers else {}
        done = True
        for branch, commit in offers.items():
            refusal, scope_sync = refusals.get(branch), syncs.get(branch)
            if refusal and not last and self._may_be_a_race(branch, tips.get(branch), refusal):
                done = False
            elif scope_sync and refusal:
                scope_sync.error = (
                    _still_there(refusal.error) if branch in leases else refusal.error
                )
            elif scope_sync:
                with self._guarding(scope_sync):
                    if branch == scope_sync.remote_side.branch:
                        scope_sync.delivered(commit)
            elif refusal:
                lost = "your other machines have not learnt of your exclusions and links"
                self._workspace.warn(f"{lost}: {refusal.error.message}")
            elif self._notices:
                self._notices.settled(commit)
        return done

    def _push(self, offers: dict[str, str], leases: Mapping[str, str]) -> dict[str, Refusal]:
        try:
            refusals = self._cache.push(offers, leases)
        except Damaged:
            raise
        except GitmemError as error:
            return dict.fromkeys(offers, Refusal("", error))
        # A pre-receive hook turns down a whole push for the sake of one branch.
        together = [branch for branch in refusals if "pre-receive" in refusals[branch].reason]
        if len(together) > 1:
            for branch in together:
                del refusals[branch]
                refusals |= self._push({branch: offers[branch]}, leases)
        return refusals

    def _may_be_a_race(self, branch: str, tip: str | None, refusal: Refusal) -> bool:
        """Servers word a lost race in many ways. The sure sign is that the branch then moves."""
        self._tries[branch, tip] += 1
        is_rule = isinstance(refusal.error, RuleBroken)
        is_final = is_rule or not refusal.reason or "hook" in refusal.reason
        return not is_final and self._tries[branch, tip] < _TRIES_WITHOUT_A_RIVAL

    def _fail_all(self, error: GitmemError) -> None:
        asked = (scope for scope in self._only if self._routes.goes_to(scope, self._address))
        for scope in filter(self._is_wanted, [*self._local(), *asked]):
            if scope.name not in self._syncs:
                self._scope_sync(ScopeBranches(scope, scope.folder, {}))
        for scope_sync in self._syncs.values():
            scope_sync.error = scope_sync.error or error

    def _results(self) -> list[SyncResult]:
        results = [
            scope_sync.conclude(self._routes.name(scope_sync.scope), dry_run=self._dry_run)
            for scope_sync in self._syncs.values()
        ]
        return sorted(results, key=lambda result: (result.name.casefold(), result.scope))
