"""Distill: packages workflows that recur across sessions as skills, personas and commands."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gitmem._entries import blocks, similarity
from gitmem._entries.diff import Operation
from gitmem._store.history import History
from gitmem._transcripts.excerpt import Excerpt, clip
from gitmem._transcripts.turns import Reader, Turn
from gitmem._writers import artifacts, evidence, plan, workflows
from gitmem._writers.artifacts import Artifact
from gitmem._writers.asking import Model
from gitmem._writers.backends import AGAIN, ModelError
from gitmem._writers.job import Job
from gitmem._writers.proposal import Proposal
from gitmem._writers.rewriting import Rewrite
from gitmem._writers.vetoes import marks_of
from gitmem.records import Outcome

_MOST_SESSIONS = 40
_MOST_TURNS = 1000
_MOST_ARTIFACTS = 10
_SAME_WORKFLOW = 0.7


class Reply(plan.Strict):
    artifacts: list[Artifact]


def write(job: Job, model: Model | None, transcripts: Sequence[str]) -> Outcome:
    sessions = _sessions(job, transcripts)
    with job.access.reading(job.scope) as history:
        existing = list(artifacts.held(history.state()))
        found: list[Artifact] = []
        if len(sessions) < 2:
            job.notes.append(f"A workflow needs two sessions, and {len(sessions)} can be read.")
        else:
            commands = {
                id: [turn.text for turn in turns if turn.role == "command"]
                for id, turns in sessions.items()
            }
            found = _ask(model, sessions, existing) if model else [*workflows.recurring(commands)]
            job.notes += [] if found else ["The plan is empty: no new workflow recurs."]
        proposal, files = _proposal(history, found, existing)
        return job.land(proposal, empty=True, trailers={"Artifacts": " ".join(files)})


def _sessions(job: Job, transcripts: Sequence[str]) -> dict[str, deque[Turn]]:
    found = {}
    readable = [each for each in evidence.sources(job, transcripts) if each.transcript]
    for source in readable[:_MOST_SESSIONS]:
        with suppress(FileNotFoundError):
            reader = Reader(source.transcript or "", scrub=job.access.scrubber().clean)
            turns = (t for t in reader if t.role != "assistant")
            if kept := deque((t._replace(text=clip(t.text, 600)) for t in turns), _MOST_TURNS):
                found[source.session] = kept
    return found


def _ask(
    model: Model, sessions: Mapping[str, deque[Turn]], existing: Sequence[Artifact]
) -> list[Artifact]:
    quoted = []
    for id, turns in sessions.items():
        excerpt = Excerpt(model.room // len(sessions))
        for turn in turns:
            excerpt.add(turn)
        quoted.append({"session": id, "turns": excerpt.turns()})
    share = model.room // 2 // max(len(existing), 1)
    shown = [
        {**each.model_dump(include={"kind", "name", "description"}), "body": clip(each.body, share)}
        for each in existing
    ]
    found = model.ask(Reply, {"artifacts": shown, "sessions": quoted}).artifacts
    for artifact in found:
        if not artifacts.NAME.fullmatch(artifact.name) or not artifact.description.strip():
            raise ModelError(
                f'the model gave "{artifact.name}" no valid name or description', AGAIN
            )
        if unknown := set(artifact.sessions) - sessions.keys():
            raise ModelError(f'the model\'s plan names an unknown session "{min(unknown)}"', AGAIN)
    return found[:_MOST_ARTIFACTS]


def _proposal(
    history: History, found: Sequence[Artifact], existing: list[Artifact]
) -> tuple[Proposal, list[str]]:
    """The proposal, and the files that it writes."""
    rewrite = Rewrite(history, "distill")
    operations: list[Operation] = []
    proposal = Proposal(rewrite.base, rewrite.base, operations)
    earlier = {file for c in history.walk() for file in c.trailers.get("Artifacts", "").split()}
    written: dict[str, str] = {}
    for artifact in found:
        old = next((each for each in existing if _is_same(each, artifact)), None)
        sessions = list(dict.fromkeys([*(old.sessions if old else ()), *artifact.sessions]))
        new = (old or artifact).model_copy(
            update={
                "description": artifact.description,
                "body": blocks.clean(artifact.body),
                "sessions": sessions[-_MOST_SESSIONS:],
            }
        )
        result = proposal.result.changed({new.file: new.render()})
        deltas = proposal.result.diff(result)
        refusal = None
        if len(sessions) < 2:
            refusal = "it occurs in only one session"
        elif not result.document(new.file):
            refusal = "it is past a limit"
        elif not all(map(rewrite.is_own, rewrite.entries(new.file))):
            refusal = "a person has edited it"
        elif (not old and new.file in earlier) or marks_of(deltas) & rewrite.vetoes.marks:
            refusal = "a person removed it, or rolled that back"
        if refusal:
            proposal.notes.append(f"The {new.kind} {new.name} was not written: {refusal}.")
        elif deltas and new.file not in written:
            written[new.file], proposal.result = new.name, result
            existing.append(new)
            operations += [d._replace(reason=artifact.reason).operation() for d in deltas]
    proposal.summary = f"Distill {', '.join(written.values())}"
    return proposal, list(written)


def _is_same(old: Artifact, new: Artifact) -> bool:
    alike = similarity.score(similarity.words(old.body), similarity.words(new.body))
    steps = [{line[3:] for line in each.body.split("\n") if "`" in line} for each in (old, new)]
    shared = len(steps[0] & steps[1]) * 2 >= max(map(len, steps))
    return old.name == new.name or (alike >= _SAME_WORKFLOW and shared)
