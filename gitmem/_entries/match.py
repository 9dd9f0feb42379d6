"""Which node of one tree is which node of a later one. Diff and merge both stand on this.

Stamps decide first, then position, then likeness.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise

from gitmem._entries import sequences, similarity
from gitmem._entries.tree import SECTIONS, Node, Tree

Key = Callable[[Node], Hashable]

# The further apart two texts stand, the more alike they must be to count as one, reworded.
_SAME_SPOT, _SAME_SECTION, _SAME_FILE, _ANYWHERE, _NEVER = 0.35, 0.5, 0.6, 0.7, 2.0
# A rewording usually leaves the comment alone, so if one side lacks it the words must show more.
_ONE_STAMP = 0.6
_MOST_LOST = 0.25
"""A file or section that lost more of its entries was not renamed or moved, but replaced."""
_MOST_HOLDERS = 20


class Matching:
    """A one-to-one pairing of old and new nodes."""

    def __init__(self) -> None:
        self.old_of: dict[Node, Node] = {}
        self.new_of: dict[Node, Node] = {}

    def link(self, old: Node, new: Node) -> None:
        if old not in self.new_of and new not in self.old_of:
            self.old_of[new], self.new_of[old] = old, new

    def by_key(
        self, old: Iterable[Node], new: Iterable[Node], key: Key, new_key: Key | None = None
    ) -> None:
        """Pair, in reading order, the free nodes whose keys are equal and not None."""
        waiting: defaultdict[Hashable, deque[Node]] = defaultdict(deque)
        for node in old:
            if node not in self.new_of:
                waiting[key(node)].append(node)
        waiting.pop(None, None)
        if waiting:
            for node in new:
                if node not in self.old_of and (equal := waiting.get((new_key or key)(node))):
                    self.link(equal.popleft(), node)

    def by_unique_key(self, old: Iterable[Node], new: Iterable[Node], key: Key) -> None:
        """Pair the nodes whose key is not None, and that no other on either side has."""
        sides: list[dict[Hashable, Node | None]] = [{}, {}]
        for side, nodes in zip(sides, (old, new), strict=True):
            for node in nodes:
                name = key(node)
                side[name] = None if name in side else node
        for name, before in sides[0].items():
            if before and name is not None and (after := sides[1].get(name)):
                self.link(before, after)

    def gutted(self, old: Tree) -> set[Node]:
        """The headings and lead-ins that are gone, together with much of what they held."""
        held: Counter[Node] = Counter()
        lost: Counter[Node] = Counter()
        if any(n not in self.new_of for n in old.nodes if n.block.level or n.introduces):
            for entry in old.entries:
                gone = [n for n in entry.owners() if n.parent and n not in self.new_of]
                held.update(gone)
                lost.update(gone if entry not in self.new_of else ())
        return {node for node, count in lost.items() if count > _MOST_LOST * held[node]}


def match(
    old: Tree,
    new: Tree,
    *,
    links: Mapping[str, str] = {},
    apart: Collection[str] = (),
    cautious: bool = False,
) -> Matching:
    """`links` gives old ids by new id; entries whose id is in `apart` are paired with nothing.

    A merge moves one side's changes along these pairs, so it is `cautious`: it pairs nothing
    across sections or files on likeness alone.
    """
    matcher = _Matcher(old, new, apart, cautious)
    for new_id, old_id in links.items():
        if old_id in old.by_id and new_id in new.by_id:
            matcher.link(old.by_id[old_id], new.by_id[new_id])
    matcher.run()
    return matcher


class _Matcher(Matching):
    def __init__(self, old: Tree, new: Tree, apart: Collection[str], cautious: bool) -> None:
        super().__init__()
        self._old, self._new, self._cautious = old, new, cautious
        self._apart = {n for t in (old, new) for id in apart if (n := t.by_id.get(id))}
        self._before, self._after = (
            [node for node in tree.entries if node not in self._apart] for tree in (old, new)
        )
        self._replaced: set[Node] = set()
        """The entries of files that gave way to a look-alike. What the two share did not move."""

    def run(self) -> None:
        self._stamps()
        self._files()
        bodies = [
            (self._old.body[root.path], self._new.body[self.new_of[root].path])
            for root in self._old.roots
            if root in self.new_of
        ]
        for old, new in bodies:
            self._in_place(old, new)
        before, after = self._free()
        self.by_unique_key(self._movable(before), after, _with_lead)
        for old, new in bodies:
            self._in_order(old, new)
        self._moves()
        self._moved_lead_ins()
        self._headings()
        self._rewordings(*self._free())
        if self._cautious:
            self._part_replaced_sections()
        else:
            self._files_by_entries()
            self._headings()
        self._by_parent("other", lambda node: node.block.raw.strip())

    def _free(self) -> tuple[list[Node], list[Node]]:
        self._before = [node for node in self._before if node not in self.new_of]
        self._after = [node for node in self._after if node not in self.old_of]
        return self._before, self._after

    def _stamps(self) -> None:
        self.by_unique_key(*self._free(), lambda n: n.block.claim if n.block.stamped else None)
        # An entry that gitmem edits is stamped with the id that it had.
        before, after = self._free()
        claims = Counter(node.block.claim for node in before)
        claims.update(node.block.claim for node in after)
        stamped = {node.block.claim for node in (*before, *after) if node.block.stamped}
        self.by_unique_key(
            before, after, lambda n: n.id if n.id in stamped and claims[n.id] <= 2 else None
        )

    def _files(self) -> None:
        old, new = self._old, self._new
        self.by_key(old.roots, new.roots, lambda node: node.path)
        self.by_key(old.roots, new.roots, lambda node: node.path.casefold())
        self.by_key(
            old.roots, new.roots, lambda n: old.files[n.path].data, lambda n: new.files[n.path].data
        )
        if not (gone := [root for root in old.roots if root not in self.new_of]):
            return
        had = {(node.path, _name(node)) for node in old.nodes}
        arrived: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for node in new.nodes:
            if node.parent and (node.path, _name(node)) not in had:
                arrived[_name(node)][node.path] = None
        fresh = {root.path: root for root in new.roots if root not in self.old_of}
        for root in gone:
            body = [node for node in old.body[root.path] if node.block.kind != "other"]
            entries = [node for node in body if node.block.kind == "entry"]
            places = [arrived.get(node.block.claim, {}) for node in entries]
            votes = Counter(p for each in places if len(each) <= _MOST_HOLDERS for p in each)
            path = max(votes, key=votes.__getitem__, default="")
            if path in fresh:
                lost = [node for node in body if _name(node) not in arrived]
                is_split = any(each and path not in each for each in places)
                if self._cautious and _is_look_alike(body, lost, new.body[path], is_split):
                    parts = (_split_off(body, new.body[each]) for each in votes if each in fresh)
                    self._replaced |= set(entries).difference(*parts)
                elif votes[path] * 2 > len(entries):
                    self.link(root, fresh[path])

    def _files_by_entries(self) -> None:
        roots = {root.path: root for root in self._new.roots}
        for root in self._old.roots:
            if root not in self.new_of:
                entries = [n for n in self._old.body[root.path] if n.block.kind == "entry"]
                votes = Counter(self.new_of[node].path for node in entries if node in self.new_of)
                for path, count in votes.most_common(1):
                    if count * 2 > len(entries):
                        self.link(root, roots[path])

    def _in_place(self, old: list[Node], new: list[Node]) -> None:
        """Equal nodes under equal headings and lead-ins."""

        def place(node: Node) -> Hashable:
            if node in self._apart:
                return node
            lead = node.lead and node.lead.block.claim
            return node.section, lead, node.block.kind, node.block.text, _name(node)

        self.by_unique_key(old, new, place)
        self._align(old, new, place, ("entry", "heading", "other"))
        self.by_key(old, new, lambda node: None if node.block.kind == "other" else place(node))

    def _in_order(self, old: list[Node], new: list[Node]) -> None:
        """Equal entries between the same neighbours, whatever became of their headings."""
        kin = self._renamed_titles(old, new)
        self._align(
            old,
            new,
            lambda n: n if n in self._apart else kin.get(n) or _name(n),
            ("entry", "other"),
        )

    def _align(self, old: list[Node], new: list[Node], key: Key, kinds: Collection[str]) -> None:
        before = [node if node in self.new_of else key(node) for node in old]
        after = [self.old_of.get(node) or key(node) for node in new]
        free = {name for name, node in zip(before, old, strict=True) if node not in self.new_of}
        if not free.isdisjoint(after):
            pairs = dict(sequences.aligned(before, after))
            for i, j in pairs.items():
                if old[i].block.kind == new[j].block.kind and old[i].block.kind in kinds:
                    beside = [i + n for n in (-1, 1) if pairs.get(i + n) == j + n]
                    in_run = any(old[n].block.kind == "entry" for n in beside)
                    if in_run or not self._is_other_passage(old[i], new[j]):
                        self.link(old[i], new[j])

    def _is_other_passage(self, old: Node, new: Node) -> bool:
        """Whether two items have unlike lead-ins, as one step has in two procedures."""
        if not (self._cautious and old.lead and new.lead) or self.new_of.get(old.lead) is new.lead:
            return False
        if old.block.shape != "item":
            return False
        is_taken = old.lead in self.new_of or new.lead in self.old_of
        return is_taken or similarity.score(_telling(old.lead), _telling(new.lead)) < _SAME_SECTION

    def _movable(self, nodes: list[Node]) -> list[Node]:
        return [node for node in nodes if node.block.stamped or node not in self._replaced]

    def _renamed_titles(self, old: list[Node], new: list[Node]) -> dict[Node, Node]:
        """Headings that only gained or lost words tell which copy of a repeated line is which."""
        before = [node for node in old if node.block.level and node not in self.new_of]
        after = [node for node in new if node.block.level and node not in self.old_of]
        old_words, new_words = ([_telling(node) for node in side] for side in (before, after))
        kin: dict[Node, Node] = {}
        for i, j in sorted(similarity.candidates(old_words, new_words)):
            is_free = before[i] not in kin and after[j] not in kin
            if is_free and (old_words[i] < new_words[j] or new_words[j] < old_words[i]):
                kin[before[i]] = kin[after[j]] = before[i]
        return kin

    def _moves(self) -> None:
        before, after = self._free()
        before = self._movable(before)
        if not {node.block.claim for node in before} & {node.block.claim for node in after}:
            self._by_text(before, after)
            return
        below = {a: b for tree in (self._old, self._new) for a, b in pairwise(tree.nodes)}

        def above_it(node: Node) -> str:
            return _name(node.above) if node.above else ""

        def below_it(node: Node) -> str:
            return below[node].block.claim if node in below else ""

        runs: list[Key] = [
            lambda n: (n.block.claim, n.section, above_it(n), below_it(n)) if n.section else None,
            lambda n: (n.block.claim, above_it(n), below_it(n)) if above_it(n) else None,
            lambda n: (n.block.claim, above_it(n)) if above_it(n) else None,
            lambda n: (n.block.claim, below_it(n)) if below_it(n) else None,
            lambda n: n.lead and (n.block.claim, n.lead.block.text),
        ]
        for key in runs:
            self.by_key(before, after, key)
        # A line that is reworded where it stands did not move to where its old words turn up.
        claims = {node.block.claim for node in after if node not in self.old_of}
        alone = [n for n in before if n not in self.new_of and n.block.claim in claims]
        known = {node.block.claim for node in before}
        novel = [node for node in after if node.block.claim not in known]
        self._rewordings([node for node in alone if not node.block.stamped], novel, in_place=True)
        if self._cautious:
            stamped = {node.block.claim for node in (*before, *after) if node.block.stamped}
            before = [n for n in before if n.stands_alone or n.block.claim in stamped]
        keys: list[Key] = [
            lambda node: (node.block.claim, node.path, node.section[-1:]),
            lambda node: (node.block.claim, node.path),
            lambda node: (node.block.claim, node.block.text),
            lambda node: node.id,
            lambda node: node.block.claim,
        ]
        for key in keys:
            self.by_key(before, after, key)
        self._by_text(self._movable(self._before), after)

    def _moved_lead_ins(self) -> None:
        """A lead-in went with its entries if it stands over one of them, under its own headings."""
        if not any(node.is_lead_in for node in self._free()[0]):
            return
        for entry in reversed(self._old.entries):
            now = self.new_of.get(entry)
            old, new = entry.lead_in, now and now.lead_in
            if old and new and old.block.text == new.block.text:
                is_apart = old in self._apart or new in self._apart
                if old.section[-len(new.section) :] == new.section and not is_apart:
                    self.link(old, new)

    def _by_text(self, before: list[Node], after: list[Node]) -> None:
        """An entry that gained or lost a stamp has another id, and the same text."""
        stamped = {node.block.text for node in (*before, *after) if node.block.stamped}
        # Resolving a conflict is a new decision, not an edit of one rival.
        before = [node for node in before if "conflict" not in node.block.metadata]
        after = [node for node in after if "conflict" not in node.block.metadata]
        self.by_key(before, after, lambda n: n.block.text if n.block.text in stamped else None)

    def _headings(self) -> None:
        """A heading that vanished was renamed or moved if most of its entries are under one."""
        gone = {node for node in self._old.nodes if node.block.level and node not in self.new_of}
        held: Counter[Node] = Counter()
        kept: Counter[Node] = Counter()
        votes: Counter[tuple[Node, Node]] = Counter()
        if gone:
            for entry in self._old.entries:
                held.update(node for node in entry.ancestors() if node in gone)
                if now := self.new_of.get(entry):
                    kept.update(node for node in entry.ancestors() if node in gone)
                    (*old, old_root), (*new, new_root) = entry.ancestors(), now.ancestors()
                    titled = {node.block.text: node for node in new}
                    same_file = self.new_of.get(old_root) is new_root
                    for depth, node in enumerate(old):
                        if node.block.text in titled and (
                            same_file or node.block.text not in SECTIONS
                        ):
                            votes[node, titled[node.block.text]] += 1
                        elif same_file and depth < len(new):
                            votes[node, new[depth]] += 1
        for (before, after), _ in votes.most_common():
            is_whole = before in gone and kept[before] >= (1 - _MOST_LOST) * held[before]
            if is_whole and before.block.text == after.block.text:
                self.link(before, after)
        for (before, after), count in votes.most_common():
            if before in gone and count * 2 > held[before]:
                self.link(before, after)
        for _ in range(max((node.block.level for node in gone), default=0)):
            self._by_parent("heading", lambda node: node.block.text)

    def _by_parent(self, kind: str, key: Key) -> None:
        self.by_key(
            (node for node in self._old.nodes if node.block.kind == kind),
            (node for node in self._new.nodes if node.block.kind == kind),
            lambda node: (node.parent, key(node)),
            lambda node: (node.parent and self.old_of.get(node.parent), key(node)),
        )

    def _part_replaced_sections(self) -> None:
        """Production's "Database" is not that of a deleted "Staging", whatever lines they share."""
        gutted = self.gutted(self._old)
        if gutted:
            for node in self._old.nodes:
                if node.block.level and node.parent in gutted:
                    gutted.add(node)
                    if now := self.new_of.pop(node, None):
                        del self.old_of[now]

    def _rewordings(self, old: Sequence[Node], new: Sequence[Node], in_place: bool = False) -> None:
        if not old or not new:
            return
        old_words, new_words = ([_telling(node) for node in side] for side in (old, new))
        pairs = []
        for i, j in similarity.candidates(old_words, new_words):
            before, after = old[i], new[j]
            if before.block.stamped and after.block.stamped:
                continue
            if "conflict" in before.block.metadata or "conflict" in after.block.metadata:
                continue
            needed = self._likeness_needed(before, after)
            if in_place:
                needed = _SAME_SECTION if needed == _SAME_SPOT else _NEVER
            if before.block.stamped != after.block.stamped:
                needed = max(needed, _ONE_STAMP)
            if (score := similarity.score(old_words[i], new_words[j])) >= needed:
                pairs.append((-score + needed / 4, abs(i - j), i, j))
        for _, _, i, j in sorted(pairs):
            self.link(old[i], new[j])
        self.by_key(
            old,
            new,
            lambda node: _outline(node, node.parent),
            lambda node: _outline(node, node.parent and self.old_of.get(node.parent)),
        )

    def _likeness_needed(self, old: Node, new: Node) -> float:
        assert old.above and old.parent and new.above
        follows = self.new_of.get(old.above) is new.above
        if self.new_of.get(old.parent) is new.parent:
            if follows:
                return _SAME_SPOT
            return _NEVER if self._is_other_passage(old, new) else _SAME_SECTION
        if self._cautious:
            # A heading came or went above it, if its neighbour is the same.
            below_new_heading = new.above.above is self.new_of.get(old.above)
            return _SAME_SECTION if follows or (below_new_heading and new.above.above) else _NEVER
        return _SAME_FILE if old.path == new.path else _ANYWHERE


def _name(node: Node) -> str:
    block = node.block
    return block.claim or (f"# {block.text}" if block.level else block.raw.strip())


def _telling(node: Node) -> frozenset[str]:
    return similarity.telling_words(node.block.text)


def _with_lead(node: Node) -> Hashable:
    return node.lead and (node.section[-1:], node.lead.block.text, node.block.claim)


def _outline(node: Node, parent: Node | None) -> Hashable:
    """What stays of an item, a table or front matter when its children, rows or keys change."""
    block = node.block
    if not parent or "conflict" in block.metadata:
        return None
    if block.shape in ("item", "table") and not block.stamped:
        return parent, node.lead and node.lead.block.claim, block.text.partition("\n")[0]
    return parent if block.shape == "front" else None


def _is_look_alike(old: list[Node], lost: list[Node], new: list[Node], is_split: bool) -> bool:
    """Whether a new file is about something else than the deleted one that it has lines of."""
    if not lost or {_name(node) for node in new} <= {_name(node) for node in old}:
        return False
    lost_entries, entries = (sum(n.block.kind == "entry" for n in each) for each in (lost, old))
    if lost_entries > _MOST_LOST * entries:
        return True
    name = similarity.words(old[0].path[:-3]) - similarity.words(new[0].path[:-3])
    return not is_split and any(n.block.level or name & _telling(n) for n in lost)


def _split_off(old: list[Node], new: list[Node]) -> list[Node]:
    """The entries of those sections of a deleted file that a new one consists of, if it does."""
    old_headings, headings = ({_name(n) for n in body if n.block.level} for body in (old, new))
    if not headings < old_headings:
        return []
    taken = [n for n in old if n.block.kind == "entry" and n.parent and _name(n.parent) in headings]
    names = {_name(node) for node in new}
    lost = sum(_name(node) not in names for node in taken)
    return [] if lost > _MOST_LOST * len(taken) else taken
