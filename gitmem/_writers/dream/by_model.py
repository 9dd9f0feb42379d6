"""A model's plan for a dream: every entry against every conversation, in requests that fit."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from gitmem._entries import similarity
from gitmem._entries.tree import Node, Tree
from gitmem._store import lookup
from gitmem._transcripts.excerpt import size
from gitmem._writers import plan
from gitmem._writers.apply import novel
from gitmem._writers.backends import AGAIN, ModelError
from gitmem._writers.dream.view import Shown
from gitmem._writers.model import Model
from gitmem.errors import GitmemError
from gitmem.records import Price

_RELATED = 0.45
_LARGEST_CLUSTER = 24


def batches(shown: Mapping[Node, Shown], model: Model) -> list[list[Shown]]:
    """A passage stays in one batch. So do entries that look alike, or they could not be merged."""
    sizes = {node: size(str(each)) for node, each in shown.items()}
    nodes = [node for node in shown if sizes[node] <= model.capacity]
    clusters: Iterable[list[Node]] = [nodes]
    if sum(sizes[node] for node in nodes) > model.room:
        clusters = _clusters(nodes, shown, sizes, model.room)
    found: list[list[Node]] = [[]]
    used = 0
    for cluster in clusters:
        cost = sum(sizes[node] for node in cluster)
        if used + cost > model.room and found[-1]:
            found.append([])
            used = 0
        used += cost
        found[-1] += cluster
    order = {node: number for number, node in enumerate(nodes)}
    return [[shown[node] for node in sorted(each, key=order.__getitem__)] for each in found]


def _clusters(
    nodes: Sequence[Node], shown: Mapping[Node, Shown], sizes: Mapping[Node, int], room: int
) -> Iterator[list[Node]]:
    cluster_of = [[index] for index in range(len(nodes))]

    def join(first: int, second: int, most: float = float("inf")) -> None:
        ours, theirs = cluster_of[first], cluster_of[second]
        if ours is theirs or len(ours) + len(theirs) > most:
            return
        if sum(sizes[nodes[index]] for index in (*ours, *theirs)) <= room:
            ours += theirs
            for index in theirs:
                cluster_of[index] = ours

    for key in ("conflict", "passage"):
        last: dict[object, int] = {}
        for index, node in enumerate(nodes):
            if value := shown[node].get(key):
                join(last.get(value, index), index)
                last[value] = index
    words = [similarity.words(node.block.text) for node in nodes]
    scored = (
        (-similarity.score(words[a], words[b]), a, b)
        for a, b in similarity.candidates(words, words)
        if a < b
    )
    for _, first, second in sorted(each for each in scored if -each[0] >= _RELATED):
        join(first, second, _LARGEST_CLUSTER)
    for index, cluster in enumerate(cluster_of):
        if index == min(cluster):
            yield [nodes[each] for each in cluster]


def _requests(
    model: Model,
    every: Sequence[Sequence[Shown]],
    pages: Sequence[Sequence[Mapping[str, Any]]],
    uncued: Container[str],
) -> Iterator[tuple[Sequence[Shown], dict[str, Any]]]:
    """Cues are asked for once, with the last page, and for no more than a reply can hold."""
    for batch in every:
        asked = [each["id"] for each in batch if each["id"] in uncued]
        for number, page in enumerate(pages, 1):
            seen: dict[str, Any] = {"today": date.today().isoformat(), "conversations": page}
            if asked and number == len(pages):
                seen["need_cues"] = asked[: max(model.most_operations // 2, 1)]
            yield batch, seen


def price(
    model: Model,
    every: Sequence[Sequence[Shown]],
    pages: Sequence[Sequence[Mapping[str, Any]]],
    uncued: Container[str],
) -> Price:
    requests = _requests(model, every, pages, uncued)
    tokens = [model.tokens(plan.Reply, {"entries": batch}, seen) for batch, seen in requests]
    conversations = sum(map(len, pages))
    return Price(
        conversations=conversations, requests=len(tokens), tokens=sum(tokens), payer=model.payer
    )


def consult(
    model: Model,
    tree: Tree,
    every: Sequence[Sequence[Shown]],
    pages: Sequence[Sequence[Mapping[str, Any]]],
    uncued: Container[str] = (),
) -> plan.Reply:
    """Pages go oldest first. Where replies name the same entry, the later one wins."""
    steps: list[plan.Step] = []
    annotations: list[plan.Step] = []
    summaries = []
    for batch, seen in _requests(model, every, pages, uncued):
        ids = [entry["id"] for entry in batch]
        reply = model.ask(plan.Reply, {"entries": batch}, seen, ids=ids)
        annotations += _annotations(reply, seen.get("need_cues", ()), ids)
        changes = (step for step in reply.operations if not isinstance(step, plan.Annotation))
        whole = [_with_whole_ids(step, ids) for step in changes]
        taken = {id for step in whole for id in plan.ids_in(step)}
        steps = [step for step in steps if taken.isdisjoint(plan.ids_in(step))] + whole
        if whole:
            summaries.append(reply.summary)
    summary = summaries[0] if len(summaries) == 1 else None
    return plan.Reply(summary=summary, operations=[*novel(steps, tree), *annotations])


def _annotations(
    reply: plan.Reply, uncued: Sequence[str], shown: Sequence[str]
) -> Iterator[plan.Annotation]:
    """Those for any other entry are dropped, and cost the plan nothing."""
    for step in reply.operations:
        if isinstance(step, plan.Annotation):
            asked = uncued if isinstance(step, plan.Cue) else shown
            fitting = [id for id in asked if id.startswith(step.id.strip().lower())]
            if len(fitting) == 1:
                yield step.model_copy(update={"id": fitting[0]})


def _with_whole_ids(step: plan.Step, shown: Sequence[str]) -> plan.Step:
    """A model may name only what it was shown."""
    try:
        ids = [
            lookup.only(prefix, (id for id in shown if id.startswith(prefix)), "the request")
            for prefix in map(lookup.prefix_of, plan.ids_in(step))
        ]
    except GitmemError as error:
        raise ModelError(f"the model's plan names an unknown id: {error.message}", AGAIN) from error
    if isinstance(step, plan.Add):
        return step.model_copy(update={"supersedes": next(iter(ids), None)})
    return step.model_copy(update={"ids": ids} if isinstance(step, plan.Merge) else {"id": ids[0]})
