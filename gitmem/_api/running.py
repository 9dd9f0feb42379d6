"""Starting each writer on the right scope, when it is asked for or is due."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gitmem._api import staleness
from gitmem._api.context import Context, Path
from gitmem._entries import blocks, limits
from gitmem._store.project import projects, sessions
from gitmem._store.redaction import scrubbing
from gitmem._store.scope import Scope
from gitmem._store.state import digests
from gitmem._writers import asking, schedule
from gitmem._writers import checkpoint as checkpoints
from gitmem._writers import distill as distilling
from gitmem._writers import dream as dreams
from gitmem._writers import plan as plans
from gitmem._writers import profile as profiles
from gitmem._writers.job import Job
from gitmem.errors import GitmemError, InvalidInput, NotFound
from gitmem.records import Digest, Outcome, Run

_LONGEST_DIGEST = 2000


class Options(NamedTuple):
    offline: bool = False
    dry_run: bool = False
    automatic: bool = False
    """Nobody asked for this run, so it must be due, within the daily cap and past any back-off."""


def dream(
    context: Context,
    options: Options,
    plan: Path | bytes | Mapping[str, Any] | None = None,
    transcripts: Sequence[Path] = (),
    force: bool = False,
) -> Run:
    scope, files = context.scope, _transcripts(transcripts)
    if plan is not None:
        given = _plan(plan)
        return _run(
            context, options, "dream", scope, lambda job: dreams.by_plan(job, given, force=force)
        )

    def work(job: Job, model: asking.Model | None) -> Outcome:
        context.capture(scope)
        stale = staleness.marks(context, scope, float("inf")) if model else {}
        return dreams.by_backend(job, model, files, stale, force=force)

    return _run(context, options, "dream", scope, asking.with_backend(work, options.offline))


def checkpoint(context: Context, options: Options, transcript: Path) -> Run:
    scope, file = context.scope, os.path.abspath(os.path.expanduser(transcript))
    if scope.kind != "session":
        raise InvalidInput("a checkpoint belongs to a session", "use the scope session:<id>")
    if os.path.isdir(file):
        raise InvalidInput(f"{os.fspath(transcript)} is a folder", "give a transcript's file")
    owner = sessions.project_of(context.home, scope.id) or context.project.id
    project = Scope(context.home, f"project:{projects.follow(context.home, owner)}")
    if options.automatic and schedule.wait(context, "checkpoint", scope):
        # The cap and the back-off spare the model; the rules cost nothing.
        options = options._replace(offline=True)
    work = asking.with_backend(
        lambda job, model: checkpoints.write(job, model, file, project), options.offline
    )
    job = Job(context, "checkpoint", scope, dry_run=options.dry_run, automatic=options.automatic)
    if not options.automatic:
        return job.run(work)
    # Compaction cannot wait for a model's reply to an earlier threshold.
    return job.run(work, "trail" if options.offline else None, context.settings["model.timeout"])


def distill(context: Context, options: Options, transcripts: Sequence[Path] = ()) -> Run:
    if context.scope.kind != "project":
        raise InvalidInput("distill works on a project's sessions", "run it in the project")
    files = _transcripts(transcripts)
    work = asking.with_backend(
        lambda job, model: distilling.write(job, model, files), options.offline
    )
    return _run(context, options, "distill", context.scope, work)


def profile(context: Context, options: Options) -> Run:
    work = asking.with_backend(profiles.write, options.offline)
    return _run(context, options, "profile", Scope(context.home, "global"), work)


def add_digest(context: Context, text: str, session: str | None) -> Digest:
    text, kinds = context.scrubber(personal=True).scrub(text)
    if kinds:
        context.warn(scrubbing.told(kinds, "the digest"))
    text = " ".join(blocks.clean(text).split())
    if len(text) > _LONGEST_DIGEST:
        raise InvalidInput(
            f"the digest is longer than the limit of {_LONGEST_DIGEST:,} characters",
            "summarise it in a few sentences",
        )
    context.require_writes()
    with context.explained():
        digest = digests.add(context.home, text, session)
    try:
        if asking.backend_for(context.settings) != "offline":
            run = profile(context, Options(automatic=True))
            if run.status == "failed":
                context.warn(f"the profile was not updated: {run.error}")
    except GitmemError as error:
        context.warn(f"the profile was not updated: {error.message}")
    return digest


def _run(
    context: Context, options: Options, kind: str, scope: Scope, work: Callable[[Job], Outcome]
) -> Run:
    if options.automatic and (why := schedule.wait(context, kind, scope)):
        notes = (f"It is not due: {why}.",)
        return Run(status="unchanged", run="", rev=None, kind=kind, scope=scope.name, notes=notes)
    return Job(context, kind, scope, dry_run=options.dry_run, automatic=options.automatic).run(work)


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
