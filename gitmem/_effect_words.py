"""What a change does to agents, and what became of it, in words for the terminal and the page."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gitmem import _entries
from gitmem._entries.metadata import CUED, GATE_PROPOSED, KEYS
from gitmem._home import kinds
from gitmem.records import Change, Entry, FateName, Incoming, Review, SideEffect

_LONGEST_LEAD_IN = 160
_SIDE_EFFECTS: dict[SideEffect, str] = {
    "superseded": "superseded, so agents lose",
    "out of force": "no longer in force, so agents lose",
    "back in force": "back in force, so agents get",
    "read differently": "agents now read differently",
}
_FATES: dict[FateName, str] = {
    "in force": "",
    "not in force": "not in force now",
    "in conflict": "in conflict",
    "waiting": "waits for you to accept it",
    "rejected": "rejected by you",
    "shared": "shared with the team",
    "replaced": "replaced since",
    "removed later": "removed later",
    "rolled back": "rolled back",
    "back": "back as it was",
}


def lead_in(entry: Entry) -> str:
    """Its lead-ins in one line. A long one keeps its end, which is what introduces the entry."""
    text = " > ".join(" ".join(each.split()) for each in entry.lead_ins)
    half = _LONGEST_LEAD_IN // 2
    return text if len(text) <= _LONGEST_LEAD_IN else f"{text[:half]}...{text[-half:]}"


def standing(entry: Entry) -> str:
    """Whether agents get an entry, and when."""
    if entry.unaccepted == "waiting":
        return "they do not get this version, which waits for you to accept it"
    if entry.unaccepted:
        return "they do not get this version, which you rejected"
    if entry.out_of_force:
        return f"it is not in force: {entry.out_of_force}"
    if entry.on_request:
        return "it is in force, and they get it only when they ask"
    if entry.conflict:
        return "it is in conflict, and they get every version"
    return f"it is in force{' for ' + ', '.join(entry.paths) if entry.paths else ''}"


def facts(before: Entry, after: Entry) -> Iterator[str]:
    """How two versions of an entry differ for agents, apart from their words and headings."""
    for key in sorted(KEYS.values(), key=lambda key: key.attribute not in ("pinned", "conflict")):
        if key.attribute:
            old, new = getattr(before, key.attribute), getattr(after, key.attribute)
            is_beside_gate = key.attribute == "proposed_gate" and before.gate != after.gate
            yield from () if is_beside_gate else key.wording(old, new)
    if before.lead_ins != after.lead_ins:
        yield f'was under "{lead_in(before)}"' if before.lead_ins else "had no lead-in"
    if bool(before.out_of_force) != bool(after.out_of_force):
        yield (
            f"no longer in force: {after.out_of_force}" if after.out_of_force else "in force again"
        )
    elif before.is_rule != after.is_rule:
        yield "now a rule" if after.is_rule else "no longer a rule"


def reason(change: Change) -> str:
    """Why it was made, unless the change itself says as much."""
    return "" if change.reason in (CUED, GATE_PROPOSED) else change.reason or ""


def side_effects(change: Change) -> list[tuple[str, list[Change]]]:
    """Those that are alike together, under the words for what is done to them."""
    return [(words, list(alike)) for words, alike in groupby(change.side_effects, _side_effect)]


def _side_effect(change: Change) -> str:
    assert change.effect and change.before and change.after
    words = _SIDE_EFFECTS[change.effect]
    if change.effect == "read differently":
        words += f" ({'; '.join(facts(change.before, change.after)) or 'another heading'})"
    return (
        f"{words}; {_FATES[change.fate.name]}"
        if _entries.weighing.is_gone(change) and change.fate
        else words
    )


def fate(change: Change) -> str:
    """What became of it, or nothing if it simply holds."""
    if not change.fate:
        return ""
    # A change that itself took the entry out of force says so already.
    is_told = change.after and change.after.out_of_force and not _entries.weighing.is_gone(change)
    if is_told and change.fate.name in ("not in force", "replaced"):
        return ""
    return _FATES[change.fate.name]


def instead(change: Change) -> list[tuple[str, Entry]]:
    """What there is now in place of a change's entry, each with the words that introduce it."""
    own, found = change.after or change.before, []
    assert own
    for entry in change.fate.now if change.fate else ():
        if entry.scope != own.scope:
            where = "the team" if kinds.of(entry.scope).is_of_team else "global memory"
            found.append((f"your agents get, from {where}", entry))
        elif not change.after and not fate(change):
            found.append((f"agents still get it from {entry.file}", entry))
        elif fate(change) and entry.text not in _texts(change):
            found.append(("its rival" if entry.conflict else "now", entry))
        elif fate(change) and entry.out_of_force:
            found.append(("now", entry))
    return found


def _texts(change: Change) -> set[str]:
    """Those that need not be repeated."""
    is_undone = change.fate and change.fate.name in ("rolled back", "back")
    shown = (change.after, change.before if is_undone else None)
    return {entry.text for entry in shown if entry}


def rows(group: Review) -> list[Change]:
    """A group's changes that get a row each: all that are not folded, and what left a trace."""
    folded = set(group.folded)
    unfolded = (change for change in group.changes if change.id not in folded)
    return [
        *unfolded,
        *(change for change in group.gone if not _entries.weighing.leaves_no_trace(change)),
    ]


def traceless(group: Review) -> str:
    """Such as `2 rolled back, 1 removed later`, for the changes of which agents get nothing."""
    names = sorted(map(fate, filter(_entries.weighing.leaves_no_trace, group.gone)))
    return ", ".join(f"{len(list(alike))} {name}" for name, alike in groupby(names))


def decisions(items: Sequence[Incoming]) -> list[list[Incoming]]:
    """The changes that bring or settle one conflict go together, and every other by itself."""
    found: dict[str, list[Incoming]] = {}
    for each in items:
        found.setdefault(each.conflict_id or each.key, []).append(each)
    return list(found.values())
