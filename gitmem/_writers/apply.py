"""From a plan to a proposal: every step is checked, and those that may not be done are left out."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

from gitmem._entries import (
    blocks,
    conditions,
    cues,
    encoding,
    lifetimes,
    limits,
    meaning,
    similarity,
)
from gitmem._entries.draft import section_for
from gitmem._entries.likeness import claim
from gitmem._entries.metadata import (
    CUED,
    KEYS,
    MetadataChange,
    checked,
    combined,
    listed_ids,
    quoted,
)
from gitmem._entries.tree import Node, Tree
from gitmem._short import short_id
from gitmem._store import pins
from gitmem._store.edit import Edit, companions, rivals, settled
from gitmem._store.message import counted, named, one_line
from gitmem._store.paths import MAIN_FILE, topic_file
from gitmem._store.snapshot import Snapshot
from gitmem._writers import discretion, gating, known, plan
from gitmem._writers.proposal import Proposal
from gitmem._writers.vetoes import Vetoes, cue_key, gate_key, same_in_other_words, veto_keys
from gitmem.errors import GitmemError, InvalidInput

_OPS = {
    "add": "added",
    "update": "changed",
    "merge": "merged",
    "move": "moved",
    "remove": "removed",
}
_CUES_LEFT_OUT = "Some cues were left out: they were too many, too long, or could not be stored."


class Application:
    """With `insist`, a person asked for this plan, so what they once took back is done again."""

    def __init__(
        self,
        base: Snapshot,
        where: str,
        vetoes: Vetoes,
        *,
        insist: bool = False,
        source: str | None = None,
    ) -> None:
        self.edit = Edit(base, where, files=base.files)
        self.steps: list[tuple[plan.Step, str]] = []
        """Those that were applied, each with the id of the entry that it left or removed."""
        self._proposal = Proposal(base, base, self.edit.operations)
        self._where = where
        self._vetoes = vetoes
        self._insist = insist
        self._source = source
        self._used: set[Node] = set()
        self._gone: set[Node] = set()
        self._added: set[str] = set()
        self._dependents: defaultdict[Node, list[Node]] = defaultdict(list)
        """For each entry that others need, those others."""
        for node in self.edit.tree.entries:
            for needed in meaning.needs(node):
                self._dependents[needed].append(node)

    def run(self, steps: Sequence[plan.Step], summary: str | None = None) -> Proposal:
        """One invalid step makes the whole plan invalid."""
        for number, step in sorted(enumerate(steps), key=lambda each: self._turn(each[1])):
            if not isinstance(step, plan.Annotation):
                with _blaming(number):
                    self._apply(step)
        self._tidy()
        for number, step in enumerate(steps):
            if isinstance(step, plan.Cue):
                with _blaming(number):
                    self._cue(step)
        proposal = self._finished(summary)
        self._propose_gates(steps)
        return proposal

    def run_one(self, step: plan.Change) -> Proposal:
        """For a caller who gave no plan, and so is told of none in an error."""
        self._apply(step)
        self._tidy()
        return self._finished(None)

    def _tidy(self) -> None:
        self._settle_conflicts()
        self.edit.hand_down(self._gone)
        self.edit.drop_emptied_headings()

    def _finished(self, summary: str | None) -> Proposal:
        self._proposal.result = self.edit.result()
        self._proposal.summary = discretion.harmless(self.edit.snapshot, summary).strip() or None
        return self._proposal

    def _turn(self, step: plan.Step) -> int:
        """What others need can go only after those others, so such steps come last, from below."""
        if not isinstance(step, plan.Remove | plan.Merge):
            return 0
        starts = tuple(id.strip().lower() for id in plan.ids_in(step))
        lines = [node.line for node in self._dependents if node.id.startswith(starts)]
        return limits.FILE_BYTES - min(lines) if lines else 0

    def _cue(self, step: plan.Cue) -> None:
        """It comes last, and gives way to whatever else the plan does to its entry."""
        node = self.edit.node(step.id)
        if not self.edit.leaves_alone(node):
            return
        if node.block.value("pin"):
            self._proposal.notes.append(f"{named(node)} is pinned.")
            return
        old = node.block.value("when")
        new = cues.extended(old, self._usable(step.when, node.path))
        is_vetoed = not self._insist and cue_key(node, new) in self._vetoes.keys
        if new != old and not is_vetoed:
            id = self.edit.change(node, metadata={"when": quoted(new)}, reason=CUED)
            self.steps.append((step.model_copy(update={"when": new}), id))

    def _propose_gates(self, steps: Sequence[plan.Step]) -> None:
        """They go onto the plan's result, where it can be seen whether a new entry is a rule."""
        wanted = self._wanted_gates(steps)
        if not wanted:
            return
        result = self._proposal.result
        edit = Edit(result, self._where, ids=wanted)
        lapsed = result.lapsed(lifetimes.today())
        recorded = {operation.id for operation in self.edit.operations}
        for id, step in wanted.items():
            node = edit.node(id)
            try:
                text = self._gate_text(edit, node, step.gate, lapsed)
            except InvalidInput as error:
                why = error.message
                self._proposal.notes.append(f"No gate was proposed for {named(node)}: {why}.")
                continue
            reason = discretion.harmless(result, step.reason)
            edit.change(
                node, metadata={"proposed_gate": quoted(text)}, reason=gating.reason(reason)
            )
            if isinstance(step, plan.Gate):
                self.steps.append((step.model_copy(update={"reason": reason}), id))
        self._proposal.result = edit.result()
        self.edit.operations += [each for each in edit.operations if each.id not in recorded]

    def _wanted_gates(self, steps: Sequence[plan.Step]) -> dict[str, plan.Add | plan.Gate]:
        """By entry. A step of its own gives way to any change of that entry but new cues."""
        wanted: dict[str, plan.Add | plan.Gate] = {
            id: step for step, id in self.steps if isinstance(step, plan.Add) and step.gate
        }
        changed = {id for each in self.edit.operations if not each.is_annotation for id in each.ids}
        for number, step in enumerate(steps):
            if isinstance(step, plan.Gate) and step.gate:
                with _blaming(number):
                    id = self.edit.node(step.id).id
                if id not in changed:
                    wanted.setdefault(id, step)
        return wanted

    def _gate_text(self, edit: Edit, node: Node, given: str, lapsed: Container[str]) -> str:
        if not gating.takes_proposals(edit.snapshot.repository.scope):
            raise InvalidInput(f"{self._where} takes no proposals", "")
        text = gating.checked(node, given, lapsed)
        if not encoding.has_room(edit.tree.files[node.path].format, text):
            raise InvalidInput("its file's encoding cannot hold the gate", "")
        if not self._insist and gate_key(node) in self._vetoes.keys:
            raise InvalidInput("a person rolled one back, or rejected it", "")
        if len(edit.operations) >= gating.MOST:
            raise InvalidInput(f"a run proposes at most {gating.MOST}", "")
        return text

    def _usable(self, when: str, path: str) -> str | None:
        """The phrases that this file, and those who read it, can be given."""
        file, snapshot = self.edit.tree.files.get(path), self.edit.snapshot
        wanted = (
            each for each in cues.phrases(when) if not discretion.would_tell(snapshot, [each])
        )
        storable = (each for each in wanted if not file or encoding.has_room(file.format, each))
        kept = cues.usable(";".join(storable))
        is_short = not cues.covers(kept, when) and not cues.is_none(when)
        if is_short and _CUES_LEFT_OUT not in self._proposal.notes:
            self._proposal.notes.append(_CUES_LEFT_OUT)
        return kept

    def _with_cues(self, old: str | None, when: str, path: str) -> MetadataChange:
        """A writer only adds to an entry's cues, since a person may have written them."""
        new = cues.extended(old, self._usable(when, path))
        return {"when": quoted(new)} if new != old else {}

    def _apply(self, step: plan.Change) -> None:
        if discretion.would_tell(self.edit.snapshot, [step.reason]):
            step = step.model_copy(update={"reason": ""})
        nodes = [self.edit.node(id) for id in plan.ids_in(step)]
        for node in nodes:
            if node in self._used:
                raise InvalidInput(
                    f"entry {short_id(node.id)} is named twice", "use each entry once"
                )
            self._used.add(node)
        text, wanted = "", {}
        if not isinstance(step, plan.Move | plan.Remove):
            text, wanted = blocks.clean(step.text), checked(type=step.type)
        if isinstance(step, plan.Add):
            wanted |= checked(imp=step.importance, expires=step.expires, paths=step.paths)
        if refusal := self._refusal(step, nodes, text):
            scope = self.edit.snapshot.repository.scope.name
            self._proposal.kept += [node.record(scope) for node in nodes]
            self._proposal.notes.append(refusal)
        elif isinstance(step, plan.Add):
            self._add(step, text, wanted, nodes)
        else:
            self.steps.append((step, self._change(step, nodes, text, wanted)))

    def _refusal(self, step: plan.Change, nodes: list[Node], text: str) -> str | None:
        touched = companions(nodes) if isinstance(step, plan.Move) else nodes
        if pinned := pins.first_among(touched):
            return f"{named(pinned)} is pinned."
        if refusal := self._harm_to_others(step, nodes):
            return refusal
        words = step.model_dump(include={"text", "topic", "section", "type"}).values()
        would_tell = discretion.would_tell(self.edit.snapshot, words, nodes)
        is_new = not nodes
        nodes = [] if isinstance(step, plan.Add) else nodes
        what = named(nodes[0]) if nodes else f'"{one_line(text, 40)}"'
        if would_tell:
            return f"{what} was not {_OPS[step.op]}: {discretion.WHY}."
        if not self._insist and veto_keys(_OPS[step.op], nodes, text) & self._vetoes.keys:
            return f"{what} was not {_OPS[step.op]}: a person rolled that back, or rejected it."
        # An amendment may go back to what was dropped, and the guard asks who wants that.
        if is_new and not self.edit.holding(text) and self._vetoes.was_removed(text):
            return f"{what} was not added: it was removed before."
        return None

    def _harm_to_others(self, step: plan.Change, nodes: list[Node]) -> str | None:
        """Why a step would change what an entry means that it is not about."""
        if isinstance(step, plan.Add | plan.Update):
            return None
        for node in nodes:
            is_leaving = not isinstance(step, plan.Move)
            if is_leaving and (gated := pins.gated_behind(self.edit.snapshot, node)):
                why = f"it supersedes {counted(gated)}, which has a gate"
                return f"{named(node)} was not {_OPS[step.op]}: {why}."
            if isinstance(step, plan.Move) and (reason := self.edit.reason_to_stay(node)):
                return f"{named(node)} was not moved: {reason}."
            below = self._dependents.get(node, ())
            staying = [each for each in below if each not in self._gone and each not in nodes]
            if isinstance(step, plan.Move):
                staying = [each for each in staying if node not in each.lead_ins()]
            if staying and "conflict" not in node.block.metadata:
                return f"{named(node)} was not {_OPS[step.op]}: {counted(staying)} needs it."
        return None

    def _add(self, step: plan.Add, text: str, wanted: MetadataChange, olds: list[Node]) -> None:
        old = next(iter(olds), None)
        if old and (heir := self._heir(text, olds)):
            self._hand_over(step, olds, heir)
            return
        files = self.edit.snapshot.files
        path = topic_file(step.topic, files) if step.topic else MAIN_FILE
        title = " ".join(blocks.clean(step.section).split()) if step.section else None
        section: Sequence[str] = [title or section_for(wanted.get("type"))]
        twins = [node for node in self.edit.holding(text) if node not in self._gone]
        twins = [node for node in twins if not meaning.verdict_on(node)]
        if old:
            # It takes the place of the old entry, and binds as that one did.
            if not (step.topic or title):
                path, section = old.path, old.section
            inherited = {key: old.block.metadata.get(key) for key in ("paths", "manual", "imp")}
            applies = meaning.conditions_of(old), self.edit.target(path).conditions()
            inherited |= conditions.as_metadata(*applies)
            wanted = {**inherited, **wanted, "supersedes": ",".join(node.id for node in olds)}
            wanted = {**wanted, **_binding_like(olds)}
            twins = [node for node in twins if node is old]
        if text not in self._added and not twins:
            self._added.add(text)
            # The occasions on which the old entry was needed are those of the new one.
            when = self._usable(step.when, path) or (old.block.value("when") if old else None)
            wanted = {**wanted, "src": self._source, "when": quoted(when)}
            self.steps.append((step, self.edit.add(text, wanted, path, section, step.reason)))

    def _heir(self, text: str, olds: Sequence[Node]) -> Node | None:
        """The entry that says already what an amendment does, wherever the old ones applied."""
        free = (node for node in known.in_force(self.edit.tree) if node not in self._used)
        needed = list(map(meaning.conditions_of, olds))
        heir = known.saying(text, free)
        return heir if heir and all(map(meaning.conditions_of(heir).covers, needed)) else None

    def _hand_over(self, step: plan.Add, olds: Sequence[Node], heir: Node) -> None:
        """It supersedes them, and no second copy is added. A pinned one cannot, so they go."""
        if heir.block.value("pin"):
            for old in olds:
                self._gone.add(old)
                self.edit.remove(old, step.reason)
        else:
            ids = listed_ids(heir.block.value("supersedes"), *(old.id for old in olds))
            wanted = {"supersedes": ",".join(ids), **_binding_like(olds)}
            more = self._with_cues(heir.block.value("when"), step.when, heir.path)
            self._used.add(heir)
            self.edit.change(heir, metadata={**wanted, **more}, reason=step.reason)
        self.steps.append((step, heir.id))

    def _change(
        self, step: plan.Change, nodes: list[Node], text: str, wanted: MetadataChange
    ) -> str:
        first = min(nodes, key=lambda node: node.id)
        if isinstance(step, plan.Remove):
            self._gone.add(first)
            self.edit.remove(first, step.reason)
            return first.id
        if isinstance(step, plan.Move):
            path = topic_file(step.topic, self.edit.snapshot.files)
            self.edit.move(first, path, step.reason)
            return first.id
        if isinstance(step, plan.Update):
            wanted = {**wanted, **self._with_cues(first.block.value("when"), step.when, first.path)}
            return self.edit.change(first, text, wanted, reason=step.reason)
        self._gone.update(nodes)
        wanted = {
            **combined([node.block.metadata for node in sorted(nodes, key=lambda node: node.id)]),
            **wanted,
        }
        wanted |= self._with_cues(KEYS["when"].value(wanted["when"]), step.when, first.path)
        is_rival = "conflict" in first.block.metadata
        if is_rival and set(nodes).issuperset(rivals(first, self.edit.tree.entries)):
            wanted |= settled(first, self.edit)
        return self.edit.merge(nodes, text, wanted, step.reason)

    def _settle_conflicts(self) -> None:
        staying = [node for node in self.edit.tree.entries if node not in self._gone]
        for node in sorted(self._gone, key=lambda node: node.id):
            last = rivals(node, staying) if "conflict" in node.block.metadata else []
            if len(last) == 1 and last[0] not in self._used:
                self._used.add(last[0])
                winner = settled(last[0], self.edit)
                self.edit.change(last[0], metadata=winner, reason="its rivals were removed")


def _binding_like(olds: Sequence[Node]) -> dict[str, str]:
    rule = next(filter(meaning.is_rule, olds), None)
    return {"type": meaning.type_that_binds(rule)} if rule else {}


@contextmanager
def _blaming(number: int) -> Iterator[None]:
    try:
        yield
    except GitmemError as error:
        raise InvalidInput(
            f"the plan is invalid at operations[{number}]: {error.message}", error.hint
        ) from error


def novel(steps: Sequence[plan.Step], tree: Tree) -> list[plan.Step]:
    """Without additions that an entry already says, as when an agent repeats what it recalled."""
    named_ids = tuple(id for step in steps for id in plan.ids_in(step))
    # An amendment may well go back to what an earlier one superseded.
    amends = any(isinstance(step, plan.Add) and step.supersedes for step in steps)
    spent = meaning.lapsed(tree) if amends else {}
    others = (n for n in tree.entries if not n.id.startswith(named_ids) and n not in spent)
    held = [node.block.text for node in others]
    held += [step.text for step in steps if isinstance(step, plan.Update | plan.Merge)]
    added = [step for step in steps if isinstance(step, plan.Add)]
    texts = [*map(claim, held), *(claim(step.text) for step in added)]
    words = list(map(similarity.words, texts if added else ()))
    repeats = {
        id(added[new])
        for earlier, new in similarity.candidates(words, words[len(held) :])
        if earlier < len(held) + new and _covers(texts[earlier], claim(added[new].text))
    }
    # A repeat that supersedes a third entry is still news, unless it repeats that very entry.
    for step in added:
        if step.supersedes and (old := tree.by_id.get(step.supersedes)):
            said, says = claim(old.block.text), claim(step.text)
            is_same = similarity.telling_words(said) == similarity.telling_words(says)
            (repeats.add if is_same and _covers(said, says) else repeats.discard)(id(step))
    return [step for step in steps if id(step) not in repeats]


def _covers(old: str, new: str) -> bool:
    fresh = similarity.words(new) - similarity.words(old)
    return same_in_other_words(new, old) and all(len(word) <= 3 for word in fresh)
