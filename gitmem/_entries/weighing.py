"""How much a change matters to the person who reviews it."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

from gitmem._entries import cues, notes
from gitmem.records import Change, Entry


def with_side_effects(changes: Iterable[Change]) -> list[Change]:
    """Each change, followed by its side effects."""
    return [each for change in changes for each in (change, *change.side_effects)]


def fingerprint(change: Change) -> str:
    """A name for what it does to agents, by which to tell whether a person was shown that."""
    texts = [each and each.text for each in (change.before, change.after, *change.sources)]
    new = change.after
    terms = new and (new.lead_ins, new.paths, new.on_request, new.is_rule, bool(new.out_of_force))
    if new and new.when and not change.effect:
        texts.append(new.when)
    if new and new.gate:
        texts.append(new.gate)
    return sha256(ascii((change.op, change.effect, texts, terms)).encode()).hexdigest()[:20]


def binds_alike(before: Entry, after: Entry | None) -> bool:
    """Whether an agent is bound by the later version just as it was by the earlier one."""

    def terms(entry: Entry) -> object:
        when = entry.expires, entry.paths, entry.on_request, entry.out_of_force
        return entry.text, entry.lead_ins, notes.telling(entry.section), when

    if not after or (before.is_rule and not after.is_rule) or before.gate not in (None, after.gate):
        return False
    return terms(before) == terms(after)


def weakens_a_rule(change: Change) -> bool:
    """Whether it takes a rule from agents, or changes what one says or when it applies."""
    if change.fate and change.fate.name == "shared" and not change.after:
        return False
    return any(
        old.is_rule and not old.out_of_force and not binds_alike(old, each.after)
        for each in with_side_effects([change])
        for old in (each.before, *each.sources[1:])
        if old
    )


def only_adds_cues(change: Change) -> bool:
    """Whether agents get the same entry as before, on the same occasions and on some more."""
    before, after = change.before, change.after
    if not (before and after) or change.op != "changed" or change.effect or change.side_effects:
        return False
    if before.when == after.when or not cues.covers(after.when, before.when):
        return False
    return after == replace(before, when=after.when, line=after.line, stale=after.stale)


def rank(change: Change) -> tuple[bool, bool]:
    """What weakens a rule is shown first, and what only adds cues last."""
    return not weakens_a_rule(change), only_adds_cues(change)


def is_plain(change: Change) -> bool:
    """Whether it may be folded: it adds cues, or adds or moves a note that cannot be a rule."""
    before, after = change.before, change.after
    if only_adds_cues(change):
        return True
    if before and after and not cues.covers(after.when, before.when):
        return False
    if not after or after.strength != "none" or change.effect or change.side_effects:
        return False
    if after.supersedes or after.proposed or after.conflict:
        return False
    return not before or (not change.sources and binds_alike(before, after))


def is_gone(change: Change) -> bool:
    """Whether memory holds nothing of it any more."""
    fate = change.fate
    return bool(fate and not fate.is_reversible and fate.name not in ("in force", "shared"))


def leaves_no_trace(change: Change) -> bool:
    """Whether agents get just what they would have got without it."""
    return all(map(_is_undone, with_side_effects([change])))


def _is_undone(change: Change) -> bool:
    if not change.fate or not is_gone(change):
        return False
    before, now = change.before, change.fate.now
    if not before:
        return not now
    return len(now) == 1 and binds_alike(before, now[0]) and before.strength == now[0].strength
