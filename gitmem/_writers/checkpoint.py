"""The checkpoint: a session's working state, from what is new in its transcript."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from pydantic import Field

from gitmem._clients.turns import Reader
from gitmem._entries import blocks, ids
from gitmem._entries.likeness import claim
from gitmem._home import conversations
from gitmem._home.scope import Scope
from gitmem._store.history import History
from gitmem._store.message import Trailers, named, one_line
from gitmem._store.paths import file_name, is_artifact
from gitmem._transcripts import lines
from gitmem._transcripts.excerpt import Excerpt, Turn, clip, size
from gitmem._writers import facts, gating, holding, known, plan, revocation
from gitmem._writers.apply import Application, novel
from gitmem._writers.backends import AGAIN, ModelError
from gitmem._writers.facts import Fact
from gitmem._writers.model import Model
from gitmem._writers.own_entries import OwnEntries, slug
from gitmem._writers.proposal import Proposal
from gitmem._writers.run import ActiveRun
from gitmem._writers.vetoes import Vetoes
from gitmem.errors import InvalidInput
from gitmem.records import Outcome

FILE = "checkpoint.md"
SECTIONS = {
    "intent": "Intent",
    "next_action": "Next action",
    "directives": "Directives",
    "tasks": "Tasks",
    "current_work": "Current work",
    "files": "Files",
    "discoveries": "Discoveries",
    "errors": "Errors and fixes",
    "resources": "Live resources",
    "decisions": "Decisions",
    "open_notes": "Open notes",
}
_FROM_TRAIL = {"user": "Latest requests", "assistant": "Last reply", "command": "Commands run"}
_MOST_ITEMS = 60
_MOST_FACTS = 10
_MOST_MEMORY = 20_000
KEPT = {"user": 5, "assistant": 1, "file": 30, "command": 15, "task": 40}
_LONGEST = {"user": 600, "assistant": 600}


class Trail:
    """The latest few of each role, each once."""

    def __init__(self) -> None:
        self.first_request: str | None = None
        self._dropped: set[str] = set()
        self._seen: dict[str, dict[str, str]] = {role: {} for role in KEPT}

    def __bool__(self) -> bool:
        return bool(self._dropped) or any(self._seen.values())

    def add(self, turn: Turn) -> None:
        text = " ".join(clip(turn.text, _LONGEST.get(turn.role, 200)).split())
        if turn.role in ("file", "command"):
            text = as_code(text)
        elif turn.role == "user":
            self.first_request = self.first_request or text
        seen, key = self._seen[turn.role], ids.split_box(text)[1]
        if turn.role == "task" and text.startswith("[-] "):
            self._dropped.add(text[4:])
            seen.pop(text[4:], None)
            return
        if turn.role != "task":
            seen.pop(key, None)
        seen[key] = text
        if len(seen) > KEPT[turn.role]:
            del seen[next(iter(seen))]

    def touches_tasks(self) -> bool:
        return bool(self._dropped or self._seen["task"])

    def latest(self, role: str, earlier: Iterable[str] = ()) -> list[str]:
        """Oldest first, following on from `earlier`."""
        seen = self._seen[role]
        known = {*seen, *self._dropped}
        before = [text for text in earlier if ids.split_box(text)[1] not in known]
        return [*before, *seen.values()][-KEPT[role] :]


class Progress(plan.Strict):
    task: str
    steps: list[str]


_Passing = Literal[
    "next_action", "current_work", "discoveries", "errors", "resources", "decisions", "open_notes"
]


class Reply(plan.Strict):
    """An empty section stays as it is, unless it is named in `emptied`."""

    intent: list[str] = Field(default_factory=list)
    next_action: list[str] = Field(default_factory=list)
    directives: list[str] = Field(default_factory=list)
    tasks: list[str] = Field(default_factory=list)
    current_work: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    discoveries: list[str] = Field(default_factory=list)
    errors: list[str] = Field(default_factory=list)
    resources: list[str] = Field(default_factory=list)
    decisions: list[str] = Field(default_factory=list)
    open_notes: list[str] = Field(default_factory=list)
    emptied: list[_Passing] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    progress: list[Progress] = Field(default_factory=list)
    facts: list[Fact] = Field(default_factory=list)


class _Learned(NamedTuple):
    steps: list[plan.Step]
    said: list[str]
    """The user's own words, which the guard holds an amendment against."""


class _Facts(NamedTuple):
    safe: Proposal
    risky: list[plan.Step]
    risks: list[str]


def write(run: ActiveRun, model: Model | None, transcript: str, project: Scope) -> Outcome:
    """Rules and the model each have a mark, so a model later reads what only the rules have."""
    if not os.path.isfile(transcript):
        return _nothing(f"There is no transcript at {transcript}; its client may have deleted it.")
    home, session = run.workspace.home, run.scope.id
    marks = conversations.read(home, session)
    starts = {key: lines.resume(transcript, marks.get(key)) for key in ("trail", "checkpoint")}
    reader = Reader(
        transcript,
        starts["checkpoint" if model else "trail"],
        run.workspace.scrubber().for_model().clean,
    )
    trail, excerpt = Trail(), None
    for turn in reader:
        if model:
            excerpt = excerpt or Excerpt(model.room)
            excerpt.add(turn)
        if turn.end > starts["trail"]:
            trail.add(turn)
    if not reader.end and os.path.getsize(transcript) and not lines.may_be_growing(transcript):
        raise InvalidInput(
            f"{transcript} is not a transcript",
            'give JSON Lines from Claude Code or Codex, or with "role" and "content" on each line',
        )
    outcome = _nothing("Nothing is new in the transcript since the last checkpoint.")
    if trail or excerpt:
        with run.workspace.reading(run.scope) as history, run.workspace.reading(project) as memory:
            own_entries = _own_entries(history)
            reply, learned = Reply(), _Learned([], [])
            if model and excerpt:
                reply, learned = _ask(run, model, excerpt, own_entries, memory)
            try:
                proposals = (
                    _own(reply, trail, own_entries, learned.said),
                    _facts(run, learned, memory),
                )
            except InvalidInput as error:
                if not model:
                    raise
                raise ModelError(
                    f"the model's reply is unusable: {error.message}", AGAIN
                ) from error
            outcome = _land(run, *proposals, memory)
    if not run.dry_run:
        mark = lines.mark(transcript, reader.end)
        with conversations.changing(home, session) as record:
            record |= {"transcript": transcript, "project": project.id, "trail": mark}
            record |= {"checkpoint": mark} if model else {}
    return outcome


def _nothing(why: str) -> Outcome:
    return Outcome(rev=None, notes=(why,))


def _own_entries(history: History) -> OwnEntries:
    """A new file starts with every heading, so that the sections keep their order."""
    base = history.state()
    if FILE not in base.files:
        titles = (*SECTIONS.values(), *_FROM_TRAIL.values())
        base = base.changed({FILE: "\n".join(f"## {title}\n" for title in titles).encode()})
    return OwnEntries(history, "checkpoint", base)


def _own(reply: Reply, trail: Trail, own_entries: OwnEntries, said: Sequence[str]) -> Proposal:
    directives = own_entries.entries(FILE, "Directives")
    repeated = set(map(ids.of_text, _texts(reply.directives)))
    for node in filter(own_entries.is_own, directives):
        is_repeated = ids.of_text(node.block.text) in repeated
        if not is_repeated and revocation.is_heard(said, node, None, directives):
            own_entries.draft.remove(node)
    for title, texts in _sections(reply, trail, own_entries).items():
        own_entries.put(FILE, title, texts, replace=title != "Directives")
    own_entries.put("notes.md", None, _texts(reply.notes), replace=False)
    for task in reply.progress[:_MOST_FACTS]:
        file = file_name(f"tasks/{slug(task.task) or 'task'}/progress.md", own_entries.base.files)
        own_entries.put(file, None, _texts(task.steps), replace=False)
    doing = next(iter(_texts(reply.current_work) or trail.latest("user")[::-1]), "")
    head = own_entries.base.repository.snapshot(own_entries.head)
    return Proposal(head, own_entries.result(), summary=f"Checkpoint: {doing}".rstrip(": "))


def _land(run: ActiveRun, own: Proposal, project: _Facts, memory: History) -> Outcome:
    trailers: Trailers = {"Session": run.scope.id, **run.workspace.code_trailers(run.scope)}
    first, second = (run.land(each, trailers=trailers) for each in (own, project.safe))
    if project.risks and run.dry_run:
        run.notes.append(f"An amendment would wait for approval. {' '.join(project.risks)}")
    elif project.risks:
        held = holding.hold_apart(run, memory, project.risky, project.risks, run.scope.name)
        run.notes.append(f"An amendment waits for approval: `gitmem runs show {held.run}`")
    return replace(
        first,
        rev=first.rev or second.rev,
        changes=(*first.changes, *second.changes),
        notes=(*first.notes, *second.notes),
    )


def _ask(
    run: ActiveRun, model: Model, excerpt: Excerpt, own_entries: OwnEntries, memory: History
) -> tuple[Reply, _Learned]:
    turns = excerpt.turns()
    said = [turn["user"] for turn in turns if "user" in turn]
    asked = "\n".join(said)
    talk = "\n".join(text for turn in turns for text in turn.values())
    own = {node.id for node in known.stored_during(memory, run.scope.id)}
    most = min(model.room // 2, _MOST_MEMORY)
    related = facts.related(memory.state().tree(), asked, talk, most, own)
    tasks = [path.split("/")[1] for path in own_entries.base.files if path.startswith("tasks/")]
    current, unseen, room = {}, {}, model.room // 2
    for key, title in SECTIONS.items():
        texts = [node.block.text for node in own_entries.entries(FILE, title)]
        if (cost := size(str(texts))) <= room:
            current[key], room = texts, room - cost
        else:
            unseen[key] = texts
    shown = [entry["id"] for entry in related]
    reply = model.ask(
        Reply,
        {"memory": related},
        {
            "checkpoint": current,
            "known_tasks": tasks[-_MOST_FACTS:],
            "turns_left_out": excerpt.left_out,
            "conversation": turns,
        },
        ids=shown,
    )
    if not any(reply.model_dump().values()):
        run.notes.append("The model's plan is empty: it found nothing to record.")
    if len(reply.facts) > _MOST_FACTS:
        run.notes.append(f"Only the first {_MOST_FACTS} of {len(reply.facts)} facts were taken.")
    mentioned = "\n".join([talk, *(entry["text"] for entry in related)])
    steps: list[plan.Step] = []
    for fact in reply.facts[:_MOST_FACTS]:
        step = facts.step(fact, shown, mentioned)
        if fact.supersedes and not plan.ids_in(step):
            run.notes.append(f'No entry "{fact.supersedes[:40]}" was shown, so none is superseded.')
            if not fact.text.strip():
                continue
        steps.append(step)
    # The model cannot have repeated what it had no room to see.
    kept = {key: [*texts, *getattr(reply, key)][-_MOST_ITEMS:] for key, texts in unseen.items()}
    kept["emptied"] = [key for key in reply.emptied if key not in unseen]
    return reply.model_copy(update=kept), _Learned(steps, said)


def _sections(reply: Reply, trail: Trail, own_entries: OwnEntries) -> dict[str, list[str]]:
    """What the model wrote, and what the transcript shows wherever it wrote nothing."""
    found = {}
    for role, title in {**_FROM_TRAIL, "file": "Files", "task": "Tasks"}.items():
        earlier = [
            node.block.text for node in own_entries.entries(FILE, title) if own_entries.is_own(node)
        ]
        found[title] = trail.latest(role, earlier)
    if trail.first_request and not own_entries.entries(FILE, "Intent"):
        found["Intent"] = [trail.first_request]
    if trail.touches_tasks():
        found["Next action"] = [task[4:] for task in found["Tasks"] if task.startswith("[ ]")][:1]
    for key, title in SECTIONS.items():
        if (texts := getattr(reply, key)) or key in reply.emptied:
            found[title] = texts
    return {title: _texts(texts) for title, texts in found.items()}


def _texts(texts: Sequence[str]) -> list[str]:
    return [blocks.clean(clip(text, 4000)) for text in texts[:_MOST_ITEMS] if text.strip()]


def _facts(run: ActiveRun, learned: _Learned, memory: History) -> _Facts:
    """The guard judges each amendment alone, so that a doubtful one holds up no other fact."""
    base, vetoes = memory.state(), Vetoes(memory)
    if not learned.steps:
        return _Facts(Proposal(base, base), [], [])
    where = run.workspace.name_of(base.repository.scope)

    def proposal(steps: Sequence[plan.Step]) -> Proposal:
        return Application(base, where, vetoes, source=run.scope.name).run(steps)

    tree, safe, risky, risks = base.tree(), [], [], []
    unstored = list(_unstored(run, learned, memory))
    annotations = [step for step in unstored if isinstance(step, plan.Annotation)]
    steps = novel([step for step in unstored if not isinstance(step, plan.Annotation)], tree)
    for number, step in enumerate(steps):
        olds = plan.ids_in(step)
        if olds and any(olds == plan.ids_in(earlier) for earlier in steps[:number]):
            # One entry may be amended into several.
            if not isinstance(step, plan.Add):
                continue
            step = step.model_copy(update={"supersedes": None})
        elif olds and (found := holding.risks(run, tree, proposal([step]).deltas(), learned.said)):
            risky.append(step)
            risks += found
            continue
        safe.append(step)
    return _Facts(proposal([*_joined(safe), *annotations]), _joined(risky), risks)


def _unstored(run: ActiveRun, learned: _Learned, memory: History) -> Iterator[plan.Step]:
    """The steps, less the facts that the agent stored itself, in the project or globally."""
    here = known.stored_during(memory, run.scope.id)
    with run.workspace.reading(Scope.of_global(run.workspace.home)) as history:
        everywhere = known.stored_during(history, run.scope.id)
    for step in learned.steps:
        if not isinstance(step, plan.Add):
            yield step
        elif step.supersedes:
            # The entry that is there then supersedes the old one.
            others = (node for node in here if node.id != step.supersedes)
            twin = known.saying(step.text, others, loosely=True)
            yield step.model_copy(update={"text": twin.block.text}) if twin else step
        elif twin := known.saying(step.text, [*here, *everywhere], loosely=True):
            run.notes.append(f'"{one_line(step.text, 80)}" is stored already, as {named(twin)}.')
            if twin in here and not (twin.block.value("when") or is_artifact(twin.path)):
                yield plan.Cue(op="cue", id=twin.id, when=step.when)
            if twin in here and step.gate and not gating.standing(twin):
                yield plan.Gate(op="gate", id=twin.id, gate=step.gate, reason=step.reason)
        else:
            yield step


def _joined(steps: Sequence[plan.Step]) -> list[plan.Step]:
    """One text that amends several entries becomes one entry, which supersedes them all."""
    found: dict[object, plan.Step] = {}
    for step in steps:
        key = claim(step.text) if isinstance(step, plan.Add) and step.supersedes else id(step)
        if first := found.get(key):
            olds = ",".join([*plan.ids_in(first), *plan.ids_in(step)])
            step = first.model_copy(update={"supersedes": olds})
        found[key] = step
    return list(found.values())


def as_code(text: str) -> str:
    fence = "`"
    while fence in text:
        fence += "`"
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"
