"""Distill: packages workflows that recur across sessions as skills, personas and commands."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby

from gitmem import _shell
from gitmem._clients.turns import Reader
from gitmem._entries import blocks, similarity
from gitmem._entries.diff import Operation
from gitmem._store.history import History
from gitmem._transcripts.excerpt import Excerpt, Turn, clip, fit
from gitmem._writers import discretion, evidence, plan, skills
from gitmem._writers.backends import AGAIN, ModelError
from gitmem._writers.checkpoint import as_code
from gitmem._writers.model import Model
from gitmem._writers.own_entries import OwnEntries, slug
from gitmem._writers.proposal import Proposal
from gitmem._writers.run import ActiveRun
from gitmem._writers.skills import Artifact
from gitmem._writers.vetoes import keys_of
from gitmem.records import Outcome

_MOST_SESSIONS = 40
_MOST_TURNS = 1000
_MOST_ARTIFACTS = 10
_LEAST_SHOWN = 800
"""Bytes of a session or an artifact. A small window is shown fewer of them, not less of each."""
_SAME_WORKFLOW = 0.7
_NOT_A_NAME = {"run", "exec", "python", "python3", "npx", "bash", "sh", "uv", "poetry"}
_SHORTEST, _LONGEST = 2, 12
_MOST = 5


class Reply(plan.Strict):
    artifacts: list[Artifact]


def write(run: ActiveRun, model: Model | None, transcripts: Sequence[str]) -> Outcome:
    sessions = _sessions(run, transcripts)
    with run.workspace.reading(run.scope) as history:
        existing = list(skills.held(history.state()))
        found: list[Artifact] = []
        if len(sessions) < 2:
            run.notes.append(f"A workflow needs two sessions, and {len(sessions)} can be read.")
        else:
            commands = {
                id: [turn.text for turn in turns if turn.role == "command"]
                for id, turns in sessions.items()
            }
            found = _ask(model, sessions, existing) if model else [*recurring(commands)]
            if not found:
                run.notes.append("The plan is empty: no new workflow recurs.")
        proposal, files = _proposal(history, found, existing)
        return run.land(proposal, empty=True, trailers={"Artifacts": " ".join(files)})


def _sessions(run: ActiveRun, transcripts: Sequence[str]) -> dict[str, deque[Turn]]:
    found = {}
    readable = [each for each in evidence.sources(run, transcripts) if each.transcript]
    for source in readable[:_MOST_SESSIONS]:
        with suppress(FileNotFoundError):
            scrubber = run.workspace.scrubber().for_model()
            reader = Reader(source.transcript or "", scrub=scrubber.clean)
            turns = (t for t in reader if t.role != "assistant")
            if kept := deque((t._replace(text=clip(t.text, 600)) for t in turns), _MOST_TURNS):
                found[source.session] = kept
    return found


def _ask(
    model: Model, sessions: Mapping[str, deque[Turn]], existing: Sequence[Artifact]
) -> list[Artifact]:
    quoted = []
    latest = list(sessions)[: max(model.room // _LEAST_SHOWN, 2)]
    for id in reversed(latest):
        turns, excerpt = sessions[id], Excerpt(model.room // len(latest))
        for turn in turns:
            excerpt.add(turn)
        quoted.append({"session": id, "turns": excerpt.turns()})
    existing = existing[: max(model.room // _LEAST_SHOWN, 1)]
    share = model.room // 2 // max(len(existing), 1)
    shown = [
        {**each.model_dump(include={"kind", "name", "description"}), "body": fit(each.body, share)}
        for each in existing
    ]
    found = model.ask(Reply, {"artifacts": shown, "sessions": quoted}).artifacts
    for artifact in found:
        if not skills.NAME.fullmatch(artifact.name) or not artifact.description.strip():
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
    own_entries = OwnEntries(history, "distill")
    operations: list[Operation] = []
    proposal = Proposal(own_entries.base, own_entries.base, operations)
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
        old_entries, refusal = own_entries.entries(new.file), None
        if len(sessions) < 2:
            refusal = "it occurs in only one session"
        elif not result.document(new.file):
            refusal = "it is past a limit"
        elif discretion.would_tell(proposal.base, [new.description, new.body], old_entries):
            refusal = discretion.WHY
        elif not all(map(own_entries.is_own, old_entries)):
            refusal = "a person has edited it"
        elif (not old and new.file in earlier) or keys_of(deltas) & own_entries.vetoes.keys:
            refusal = "a person removed it, or rolled that back"
        if refusal:
            proposal.notes.append(f"The {new.kind} {new.name} was not written: {refusal}.")
        elif deltas and new.file not in written:
            written[new.file], proposal.result = new.name, result
            existing.append(new)
            reason = discretion.harmless(proposal.base, artifact.reason)
            operations += [d._replace(reason=reason).operation() for d in deltas]
    proposal.summary = f"Distill {', '.join(written.values())}"
    return proposal, list(written)


def _is_same(old: Artifact, new: Artifact) -> bool:
    alike = similarity.score(similarity.words(old.body), similarity.words(new.body))
    steps = [{line[3:] for line in each.body.split("\n") if "`" in line} for each in (old, new)]
    shared = len(steps[0] & steps[1]) * 2 >= max(map(len, steps))
    return old.name == new.name or (alike >= _SAME_WORKFLOW and shared)


def recurring(commands: Mapping[str, Sequence[str]]) -> Iterator[Artifact]:
    """`commands` is by session. The longest runs come first, and none overlaps another."""
    sessions: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for session, every in commands.items():
        plain = (_shell.without_cd(command) for command in every if "\n" not in command)
        steps = [step for step, _ in groupby(c for c in plain if not _shell.only_looks(c))]
        for start in range(len(steps)):
            for end in range(start + _SHORTEST, min(start + _LONGEST, len(steps)) + 1):
                if steps[end - 1] in steps[start : end - 1]:
                    break
                sessions[tuple(steps[start:end])].add(session)
    shared = [run for run, where in sessions.items() if len(where) > 1]
    used: set[str] = set()
    found = 0
    for run in sorted(shared, key=lambda run: (-len(run), -len(sessions[run]), run)):
        if found < _MOST and len(used.intersection(run)) * 2 < len(run):
            used.update(run)
            found += 1
            yield _skill(run, sorted(sessions[run]))


def _skill(run: Sequence[str], sessions: list[str]) -> Artifact:
    ends = [_gist(command) for command in (run[0], run[-1])]
    steps = [f"{number}. {as_code(command)}" for number, command in enumerate(run, 1)]
    return Artifact(
        kind="skill",
        name=slug(" then ".join(ends)) or "workflow",
        description=(
            f"Runs this project's usual {len(run)} steps from {ends[0]} to {ends[1]}. "
            f"Use it when a task calls for {ends[1]}."
        ),
        body="\n".join(["Run these in order, and stop at the first that fails.", "", *steps]),
        sessions=sessions,
        reason=f"these commands were run in this order in {len(sessions)} sessions",
    )


def _gist(command: str) -> str:
    """Two words for the first thing that a line does."""
    for each in _shell.commands(command):
        names = [word.rpartition("/")[2] for word in (each.program, *each.operands)]
        words = [name for name in names if _is_a_name(name)]
        if words and not each.only_looks:
            return " ".join(words[:2])
    return "a command"


def _is_a_name(word: str) -> bool:
    return word.isascii() and " " not in word and word not in _NOT_A_NAME and bool(slug(word))
