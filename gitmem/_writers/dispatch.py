"""Starting each writer on the right scope, when it is asked for or is due."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gitmem._entries import blocks, limits, times
from gitmem._home import conversations, digests, kinds
from gitmem._home.scope import Scope
from gitmem._projects import projects, sessions
from gitmem._store import scrubbing
from gitmem._workspace import Path, Workspace
from gitmem._writers import checkpoint as checkpoints
from gitmem._writers import distill as distilling
from gitmem._writers import endings, learning, run_log
from gitmem._writers import plan as plans
from gitmem._writers import profile as profiles
from gitmem._writers.dream.dream import by_backend, by_plan
from gitmem._writers.model import Model, backend_for, backends_for, with_backend
from gitmem._writers.run import ActiveRun
from gitmem.errors import GitmemError, InvalidInput, NotFound
from gitmem.records import Digest, Kind, Learning, Outcome, Price, Run

_LONGEST_DIGEST = 2000


class Options(NamedTuple):
    offline: bool = False
    dry_run: bool = False
    automatic: bool = False
    """Nobody asked for this run, so it must be due, within the daily cap and past any back-off."""


def dream(
    workspace: Workspace,
    options: Options,
    plan: Path | bytes | Mapping[str, Any] | None = None,
    transcripts: Sequence[Path] = (),
    force: bool = False,
    confirm: Callable[[Price], bool] | None = None,
) -> Run:
    scope, files = workspace.scope, _transcripts(transcripts)
    if plan is not None:
        given = _plan(plan)
        return _run(
            workspace, options, "dream", scope, lambda run: by_plan(run, given, force=force)
        )

    if scope.kind.is_of_team and not options.offline:
        raise InvalidInput(
            "no model dreams over a team's memory, which may hold what you have not accepted",
            "give --offline or --plan",
        )

    def work(run: ActiveRun, model: Model | None) -> Outcome:
        if not run.dry_run:
            workspace.capture(scope)  # No model is asked about a scope that cannot be written to.
        return by_backend(run, model, files, force=force, confirm=confirm)

    return _run(workspace, options, "dream", scope, with_backend(work, options.offline))


def learn(
    workspace: Workspace,
    since: str | None,
    most_requests: int | None,
    dry_run: bool,
    confirm: Callable[[Price], bool] | None,
) -> Learning:
    if workspace.scope.kind is not kinds.PROJECT:
        raise InvalidInput("conversations belong to projects", "run this in the project")
    if most_requests is not None and most_requests < 1:
        raise InvalidInput("a cap of no request lets it read nothing", "give 1 or more")
    start = times.required(since).timestamp() if since is not None else 0
    has_model = bool(backends_for(workspace.settings))
    if not (has_model or dry_run):
        raise InvalidInput("learning needs a model, and none is set up", _needs(workspace))
    learner = learning.Learner(start, most_requests or learning.MOST_REQUESTS, confirm)

    def work(run: ActiveRun, model: Model | None) -> Outcome:
        if not (model or dry_run):
            run.notes.pop()  # "No model was used" may be untrue of its earlier requests.
            raise GitmemError(run.record.error or "", run.record.hint or "")
        if not model:
            run.notes.append(f"It needs a model: {_needs(workspace)}.")
        return learner.work(run, model or Model(run, "offline"))

    active = ActiveRun(workspace, "dream", workspace.scope, dry_run=dry_run, writer="learn")
    return learner.result(workspace, active.execute(with_backend(work, offline=False)))


def _needs(workspace: Workspace) -> str:
    if workspace.settings["model.backend"] == "offline":
        return "run `gitmem config set model.backend auto`, since it is offline"
    return "sign in to `claude` or `codex`, or set ANTHROPIC_API_KEY or the setting model.base_url"


def checkpoint(workspace: Workspace, options: Options, transcript: Path) -> Run:
    scope, file = workspace.scope, os.path.abspath(os.path.expanduser(transcript))
    if scope.kind is not kinds.SESSION:
        raise InvalidInput("a checkpoint belongs to a session", "use the scope session:<id>")
    if os.path.isdir(file):
        raise InvalidInput(f"{os.fspath(transcript)} is a folder", "give a transcript's file")
    owner = sessions.project_of(workspace.home, scope.id) or workspace.project.id
    project = projects.scope_of(workspace.home, owner)
    if options.automatic and wait(workspace, "checkpoint", scope):
        # The cap and the back-off spare the model; the rules cost nothing.
        options = options._replace(offline=True)
    work = with_backend(
        lambda run, model: checkpoints.write(run, model, file, project),
        options.offline,
        conversations.read(workspace.home, scope.id).get("client"),
    )
    run = ActiveRun(
        workspace, "checkpoint", scope, dry_run=options.dry_run, automatic=options.automatic
    )
    if not options.automatic:
        return run.execute(work)
    # Compaction cannot wait for a model's reply to an earlier threshold.
    return run.execute(
        work, "trail" if options.offline else None, workspace.settings["model.timeout"]
    )


def last_checkpoint(workspace: Workspace) -> Run | None:
    """For a session whose conversation has ended, if anything unread in it is worth one."""
    home, session = workspace.home, workspace.scope.id
    record, run = conversations.read(home, session), None
    active = conversations.last_active(record)
    by_model = backend_for(workspace.settings) != "offline"
    if workspace.settings["checkpoint.at_end"] and endings.has_news(record, by_model):
        run = checkpoint(workspace, Options(automatic=True), record["transcript"])
    with conversations.changing(home, session) as record:
        record["ended"] = active
    return run


def distill(workspace: Workspace, options: Options, transcripts: Sequence[Path] = ()) -> Run:
    if workspace.scope.kind is not kinds.PROJECT:
        raise InvalidInput("distill works on a project's sessions", "run it in the project")
    files = _transcripts(transcripts)
    work = with_backend(lambda run, model: distilling.write(run, model, files), options.offline)
    return _run(workspace, options, "distill", workspace.scope, work)


def profile(workspace: Workspace, options: Options) -> Run:
    work = with_backend(profiles.write, options.offline)
    return _run(workspace, options, "profile", Scope.of_global(workspace.home), work)


def add_digest(workspace: Workspace, text: str, session: str | None) -> Digest:
    text, kinds = workspace.scrubber(personal=True).scrub(text)
    if kinds:
        workspace.warn(scrubbing.told(kinds, "the digest"))
    text = " ".join(blocks.clean(text).split())
    if len(text) > _LONGEST_DIGEST:
        raise InvalidInput(
            f"the digest is longer than the limit of {_LONGEST_DIGEST:,} characters",
            "summarise it in a few sentences",
        )
    workspace.require_writes()
    digest = digests.add(workspace.home, text, session)
    try:
        if backend_for(workspace.settings) != "offline":
            run = profile(workspace, Options(automatic=True))
            if run.status == "failed":
                workspace.warn(f"the profile was not updated: {run.error}")
    except GitmemError as error:
        workspace.warn(f"the profile was not updated: {error.message}")
    return digest


def _run(
    workspace: Workspace,
    options: Options,
    kind: Kind,
    scope: Scope,
    work: Callable[[ActiveRun], Outcome],
) -> Run:
    if options.automatic and (why := wait(workspace, kind, scope)):
        notes = (f"It is not due: {why}.",)
        return Run(status="unchanged", run="", rev=None, kind=kind, scope=scope.name, notes=notes)
    return ActiveRun(
        workspace, kind, scope, dry_run=options.dry_run, automatic=options.automatic
    ).execute(work)


def _transcripts(given: Sequence[Path]) -> list[str]:
    files = [os.path.expanduser(each) for each in given]
    for file in files:
        if not os.path.isfile(file):
            raise NotFound(f'no transcript "{file}"', "give a JSON Lines file")
    return files


def _plan(plan: Path | bytes | Mapping[str, Any]) -> plans.Plan:
    if isinstance(plan, Mapping):
        return plans.validated(plans.Plan, plan, "the plan")
    if isinstance(plan, bytes):
        return plans.from_bytes(plan, "the plan")
    try:
        with open(os.path.expanduser(plan), "rb") as file:
            return plans.from_bytes(file.read(limits.FILE_BYTES + 1), os.fspath(plan))
    except OSError as error:
        raise NotFound(
            f"the plan {os.fspath(plan)} cannot be read: {error.strerror}", "give a JSON file"
        ) from error


def wait(workspace: Workspace, kind: Kind, scope: Scope) -> str | None:
    """Why no automatic run of this kind should start now; None if one should."""
    settings = workspace.settings
    if kind == "profile":
        missing = settings["profile.every_digests"] - sum(
            not digest.used for digest in digests.latest(workspace.home)
        )
        if missing > 0:
            return f"it needs {missing} more digests"
    elif kind != "checkpoint" and (early := _too_early(workspace, kind, scope)):
        return early
    return run_log.obstacle(workspace.home, kind, scope.name, settings["runs.daily_cap"])


def _too_early(workspace: Workspace, kind: Kind, scope: Scope) -> str | None:
    """The interval runs from the last run or, if there was none, from the first revision."""
    days, now = workspace.settings[f"{kind}.interval_days"], time.time()
    with workspace.reading(scope) as history:
        if not history.head:
            return "there is no memory yet" if days or scope.kind is kinds.GLOBAL else None
        for commit in history.walk():
            # A machine whose clock is far ahead must not put every other one's runs off.
            if commit.time <= now - days * run_log.DAY:
                return None
            if commit.kind == kind and commit.time < now + run_log.DAY:
                return f"the last one was less than {days} days ago" if days else None
    return f"this memory is less than {days} days old" if days else None
