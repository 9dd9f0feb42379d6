"""Whether a proposal is risky enough to wait for a person, and what a rewrite must not lose."""

from collections.abc import Iterator, Sequence

from gitmem._entries import details, likeness, meaning, metadata, notes, similarity
from gitmem._entries.diff import Delta
from gitmem._entries.meaning import may_be_rule
from gitmem._entries.tree import Node, Tree
from gitmem._entries.wording import has_binding_word, names_rules
from gitmem._entries.words import hedges, negations
from gitmem._store.message import counted, named
from gitmem._writers import revocation

_LARGE_SHARE = 0.3
_LARGE_COUNT = 50
_MOST_NEW = 100
_GUTTED_BELOW = 0.4
"""A rewrite that keeps a smaller share of an entry's words has, in effect, removed it."""
_FILLER = similarity.words("please just note remember important reminder make sure don t not")


def risks(base: Tree, deltas: Sequence[Delta], said: Sequence[str] | None = None) -> list[str]:
    """One sentence for each reason to hold it. An amendment comes with what the user `said`."""
    deltas = [delta for delta in deltas if not delta.only_annotates]
    spent = {node.id for node in meaning.lapsed(base)}
    live = [node for node in base.entries if node.id not in spent]
    found: list[str] = []
    if said is not None:
        removed = [base.by_id[delta.node.id] for delta in deltas if not delta.after]
        found += filter(None, (_unasked_removal(node, said, live) for node in removed))
        deltas = [delta for delta in deltas if delta.after]
    lost = [node for delta in deltas for node in _lost(delta) if node.id not in spent]
    found += _large_loss(lost, live)
    if (added := sum(delta.op == "added" for delta in deltas)) > _MOST_NEW:
        found.append(f"It adds {added} entries at once.")
    for delta in deltas:
        if delta.after and delta.before:
            found += _lossy(delta.sources or [delta.before], delta.after.block.text)
    for old, new in _amended(base, deltas):
        if doubt := _doubtful_amendment(old, new, said or (), live):
            found.append(doubt)
    return [*found, *_lost_rules(live, deltas)]


def _doubtful_amendment(
    old: Node, new: Node, said: Sequence[str], live: Sequence[Node]
) -> str | None:
    asked = "\n".join(said)
    if may_be_rule(old) and not meaning.conditions_of(new).covers(meaning.conditions_of(old)):
        return f"It weakens the rule {named(old)}: it would apply in fewer cases."
    if revocation.is_heard(said, old, new.block.text, live):
        return None
    if not _was_asked_for(old, new, asked):
        return f"It supersedes {named(old)}, which the user was not heard to amend."
    if old.lead_in and may_be_rule(old.lead_in):
        return f"It supersedes {named(old)}, which means something else by itself."
    if may_be_rule(old) and (how := _narrowed(_claim(old), _claim(new), asked)):
        return f"It weakens the rule {named(old)}: {how}."
    return None


def _unasked_removal(old: Node, said: Sequence[str], live: Sequence[Node]) -> str | None:
    if not revocation.is_heard(said, old, None, live):
        return f"It removes {named(old)}, which the user was not heard to take back."
    if old.block.value("supersedes"):
        return f"It removes {named(old)}, which may bring back what that superseded."
    return None


def side_effects(disturbed: Sequence[Node]) -> list[str]:
    """For the entries that a plan does not name, and whose meaning it changes all the same."""
    return [f"It changes what {counted(disturbed)} means."] if disturbed else []


def _lost_rules(live: Sequence[Node], deltas: Sequence[Delta]) -> Iterator[str]:
    olds = {
        old.id: delta.after
        for delta in deltas
        for old in delta.sources or ([delta.before] if delta.before else [])
    }
    staying = {_identity(node) for node in live if node.id not in olds and may_be_rule(node)}
    for old in live:
        if old.id in olds and may_be_rule(old) and _identity(old) not in staying:
            if not (new := olds[old.id]):
                yield f"It removes the rule {named(old)}."
            elif how := _weakened(old, new):
                yield f"It weakens the rule {named(old)}: {how}."


def _identity(node: Node) -> object:
    """What an exact duplicate shares."""
    return meaning.note(node), node.block.value("expires"), meaning.is_rule(node)


def _weakened(old: Node, new: Node) -> str | None:
    """No test can tell a paraphrase from a loss, so a rule keeps every word that tells anything."""
    before, after = old.block.text, new.block.text
    if not may_be_rule(new) or (meaning.is_rule(old) and not meaning.is_rule(new)):
        return "it would no longer be a rule"
    if _subjects(old) != _subjects(new) and _binds_only_here(old, new):
        return "it would stand under another heading"
    if _lead_ins(old) != _lead_ins(new):
        return "it would stand under another lead-in"
    if not meaning.conditions_of(new).covers(meaning.conditions_of(old)):
        return "it would apply in fewer cases"
    if gone := sorted(similarity.telling_words(before) - similarity.words(after) - _FILLER):
        return f"it drops {', '.join(map(repr, gone[:4]))}"
    if has_binding_word(before) and not has_binding_word(after):
        return "it drops the word that makes it binding"
    return _loosened(before, after)


def _binds_only_here(old: Node, new: Node) -> bool:
    """A rule under "Backend" says nothing of the backend once it stands under "Frontend"."""
    there = similarity.words(" ".join([*new.section, new.block.text]))
    subjects = [title for title in _subjects(old) if not names_rules(title)]
    return not similarity.telling_words(" ".join(subjects)) <= there


def _subjects(node: Node) -> tuple[str, ...]:
    return notes.telling(meaning.own_headings(node))


def _lead_ins(node: Node) -> list[frozenset[str]]:
    return [similarity.telling_words(text) for text in meaning.lead_in_texts(node)]


def _narrowed(before: str, after: str, asked: str) -> str | None:
    """An amendment may change what the user spoke of, and has to keep the rest."""
    both, words = f"{after}\n{asked}", _subject_words(before)
    lost = [each for each in details.dropped(before, both) if not each.startswith("the number")]
    if lost or len(words - similarity.words(both)) * 2 > len(words):
        return f"it drops {lost[0] if lost else 'most of its words'}"
    return _loosened(before, after)


def _subject_words(text: str) -> set[str]:
    return {w for w in similarity.telling_words(text) if not (w.isdigit() or has_binding_word(w))}


def _loosened(before: str, after: str) -> str | None:
    if bool(negations(before)) != bool(negations(after)):
        return "it turns it around"
    added = hedges(after) - hedges(before)
    return f"it adds {min(added)!r}" if added else None


def _amended(base: Tree, deltas: Sequence[Delta]) -> Iterator[tuple[Node, Node]]:
    """Each entry that is newly superseded, with the new or present one that supersedes it."""
    spent = meaning.lapsed(base)
    for delta in deltas:
        before, after = _superseded_by(delta.before), _superseded_by(delta.after)
        for old in filter(None, (base.by_id.get(id) for id in after if id not in before)):
            if not delta.before or old not in spent:
                yield old, delta.node


def _superseded_by(node: Node | None) -> list[str]:
    return metadata.listed_ids(node.block.value("supersedes")) if node else []


def _was_asked_for(old: Node, new: Node, asked: str) -> bool:
    """Whether both are about one thing, and what is new in the second came from the user."""
    before, after = map(similarity.telling_words, (old.block.text, _claim(new)))
    said, fresh = similarity.words(asked), after - before
    numbers = details.numbers(details.prose(_claim(new))) - details.numbers(old.block.text)
    if not (before & after) or not numbers <= details.numbers(asked):
        return False
    # "Always use HTTPS" and "Always use pnpm" share words, and are not about one thing.
    topic = likeness.subject(_claim(old))
    if may_be_rule(old) and topic.isdisjoint(likeness.subject(f"{_claim(new)}\n{asked}")):
        return False
    if fresh:
        return bool(numbers) or len(fresh & said) * 2 >= len(fresh)
    # It only leaves something out, so the user must have spoken of that.
    return bool((similarity.telling_words(_claim(old)) - after) & said)


def _claim(node: Node) -> str:
    return likeness.claim(node.block.text)


def _lost(delta: Delta) -> Iterator[Node]:
    kept = similarity.words(delta.after.block.text) if delta.after else frozenset()
    for node in delta.sources or ([delta.before] if delta.before else []):
        words = similarity.words(node.block.text)
        if len(words & kept) < _GUTTED_BELOW * len(words) and "conflict" not in node.block.metadata:
            yield node


def _large_loss(lost: Sequence[Node], every: Sequence[Node]) -> Iterator[str]:
    if not lost:
        return
    share = len(lost) / len(every)
    size, whole = (sum(len(node.block.text) for node in nodes) for nodes in (lost, every))
    if share > 0.5 or (share > _LARGE_SHARE and len(lost) > 2) or len(lost) >= _LARGE_COUNT:
        yield f"It removes or guts {len(lost)} of {len(every)} entries."
    elif size > max(_LARGE_SHARE * whole, 1000):
        yield f"It removes or guts {size / whole:.0%} of the text."


def _lossy(sources: Sequence[Node], text: str) -> Iterator[str]:
    for node in sources:
        old = node.block.text
        lost = details.dropped(old, text)
        if negations(old) > negations(text):
            lost.append("a negation")
        if lost:
            yield f"Its rewrite of {named(node)} drops {', '.join(lost[:4])}."
    if negations(text) and not any(negations(node.block.text) for node in sources):
        yield f"Its rewrite of {named(sources[0])} adds a negation."
