"""Finds the passages that best answer a query."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from gitmem import _search
from gitmem._entries import lifetimes
from gitmem._entries.passages import FRONT, LEAD_IN, Marker, Part, Passage
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._search import analysis, index
from gitmem._search.corpus import Corpus
from gitmem._search.query import Question
from gitmem._search.ranking import Match, beside_the_best, drawn_together, in_order, with_files
from gitmem._view.repeats import Repeats
from gitmem.errors import InvalidInput
from gitmem.records import Entry, Hit

if TYPE_CHECKING:
    from gitmem._search.reading import Marks

Fusion = Callable[[Corpus, Question, str | None, list[Match]], list[Match]]
"""Takes the wanted type and the ranking by words, and gives one that knows meaning too."""

QUERY_BYTES = 4096
_FEWEST_CANDIDATES = 80
_CANDIDATE_FILES = 12
_LONGEST_PASSAGE = 2000
WIDTH = 200
_Match = tuple[int, int, str]


class Search:
    """Gives the best hits first, without those below `score_floor` times the top score."""

    def __init__(
        self,
        home: Home,
        query: str,
        *,
        type: str | None,
        limit: int,
        score_floor: float,
        is_unfinished: bool = False,
    ) -> None:
        """`is_unfinished` says that the query is still being typed."""
        if (size := len(query.encode("utf-8", "replace"))) > QUERY_BYTES:
            raise InvalidInput(
                f"the query is {size} bytes long, and the limit is 4 KB", "search for a few words"
            )
        if limit < 0:
            raise InvalidInput(f"the limit cannot be {limit}", "ask for 1 hit or more")
        self._home = home
        self._query = query
        self._type = type
        self._limit = limit if query.strip() else 0
        self._floor = score_floor
        self._is_unfinished = is_unfinished

    def of_scopes(
        self,
        scopes: list[Scope],
        fusion: Fusion | None = None,
        progress: Callable[[str], object] = str,
        marks: Marks | None = None,
    ) -> list[Hit]:
        """Search the scopes as they are now."""
        if not (self._limit and any(scope.head() for scope in scopes)):
            return []
        today = lifetimes.today()
        return index.read(
            self._home,
            scopes,
            lambda searcher, names: self._hits(Corpus(searcher, names, today), fusion, marks),
            progress,
        )

    def of_corpus(self, corpus: Corpus) -> list[Hit]:
        return self._hits(corpus, None, None) if self._limit else []

    def _hits(self, corpus: Corpus, fusion: Fusion | None, marks: Marks | None) -> list[Hit]:
        question = Question(self._query, corpus, self._is_unfinished)
        ranked = self._ranked(corpus, question)
        if fusion and question.is_prose(found=bool(ranked)):
            ranked = fusion(corpus, question, self._type, ranked)
        elif question.is_sentence:
            ranked = drawn_together(ranked, corpus)
        weights = {term: w for group in question.groups.values() for term, w in group.items()}
        return [
            self._hit(match, passage, weights, marks)
            for match, passage in islice(_distinct(corpus, ranked), min(self._limit, len(ranked)))
            if match.score >= self._floor * ranked[0].score
        ]

    def _ranked(self, corpus: Corpus, question: Question) -> list[Match]:
        """tantivy picks the candidates; their scores come from the files' content alone."""
        groups = question.groups
        if not groups:
            return []
        find = partial(
            corpus.candidates, groups.values(), phrases=question.phrases, type=self._type
        )
        found = find(max(_FEWEST_CANDIDATES, 2 * self._limit))
        # A file may be all about the query, though no one passage of it holds much of that.
        for file in corpus.best_files(question.file_groups(), _CANDIDATE_FILES):
            found += find(2, file=file)
        matches = (Match(each, groups) for each in {each.key: each for each in found}.values())
        ranked = in_order(match for match in matches if match.values)
        if len(groups) > 1:
            for match, neighbours in beside_the_best(ranked, corpus).items():
                match.borrow(neighbours)
        return with_files(in_order(ranked), groups, corpus)

    def _hit(
        self, match: Match, passage: Passage, weights: dict[str, float], marks: Marks | None
    ) -> Hit:
        scope = Scope(self._home, match.passage.scope)
        part, context = self._best_part(passage, weights)
        text, highlights = snippet(context, weights)
        entry = passage.entry(part, scope.name)
        marker = marks.of(scope) if marks else Marker()
        return Hit(
            **{**vars(entry), "stale": marks and marks.stale(scope).get(entry.id)},
            path=scope.file(entry.file),
            snippet=text,
            score=round(match.score, 6),
            highlights=highlights,
            passage=passage.text(marker, _LONGEST_PASSAGE, part.id),
        )

    def _best_part(self, passage: Passage, weights: dict[str, float]) -> tuple[Part, str]:
        """The entry that stands for a passage, which is never a lead-in, and its text to show."""

        def worth(text: str) -> float:
            return sum(weights.get(term, 0) for term in set("".join(analysis.terms(text)).split()))

        if len(passage.parts) == 1 and not passage.lead:
            return passage.parts[0], passage.parts[0].readable()
        options, lead = [], [part.text for part in passage.lead]
        for part in passage.parts:
            if part.bullet == LEAD_IN:
                lead = [part.text]
                continue
            text = " ".join([*filter(worth, lead), part.readable()])
            is_wanted = not self._type or part.values["type"].casefold() == self._type.casefold()
            worded = f"{text} {part.values.get('when', '')}"
            options.append((is_wanted, worth(worded), part.bullet != FRONT, part, text))
            lead = lead if part.is_item else []
        return max(options, key=lambda option: option[:3])[3:]


def corpus_of(entries: list[Entry]) -> Corpus:
    """For entries whose files are not at hand. None of them counts as out of force."""
    files: dict[tuple[str, str], list[Passage]] = {}
    for entry in entries:
        files.setdefault((entry.scope, entry.file), []).append(Passage.of_entry(entry))
    searcher = _search.indexer.in_memory(
        files=[_search.indexer.File(*file, its) for file, its in files.items()]
    )
    return Corpus(searcher, sorted({entry.scope for entry in entries}), None)


def _distinct(corpus: Corpus, ranked: list[Match]) -> Iterator[tuple[Match, Passage]]:
    """A note that many files or sessions hold is one hit, from where it ranks best."""
    repeats = Repeats(by_weight=False)
    for match in ranked:
        passage = corpus.passage(match.passage)
        if repeats.news(match.passage.scope, passage):
            yield match, passage


def snippet(text: str, weights: dict[str, float]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """One line around the best cluster of matches, and the offsets of the matches in it."""
    text = " ".join(text.split())
    matches = sorted(
        (start, end, term) for term, _, start, end in analysis.tokens(text) if term in weights
    )
    start, end = _window(text, matches, weights)
    lead = "…" if start else ""
    shift = len(lead) - start
    spans: list[tuple[int, int]] = []
    for low, high, _ in matches:
        low, high = max(low, start) + shift, min(high, end) + shift
        if low >= high:
            continue
        if spans and low <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(high, spans[-1][1])
        else:
            spans.append((low, high))
    return lead + text[start:end] + ("…" if end < len(text) else ""), tuple(spans)


def _window(text: str, matches: list[_Match], weights: dict[str, float]) -> tuple[int, int]:
    if len(text) <= WIDTH:
        return 0, len(text)
    low, high = _best_cluster(matches, weights)
    start = max(0, min((low + high - WIDTH) // 2, len(text) - WIDTH, low))
    end = start + WIDTH
    # Cut between words, where there is a space near by.
    if start and (space := text.find(" ", start - 1, min(low, start + 20))) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(high, end - 20), end + 1)) >= 0:
        end = space
    return start, end


def _best_cluster(matches: list[_Match], weights: dict[str, float]) -> tuple[int, int]:
    """The first stretch that fits and whose distinct terms weigh the most."""
    best, span = 0.0, (0, 0)
    for first, (low, high, term) in enumerate(matches):
        seen = {term: weights[term]}
        for _, end, other in matches[first + 1 : first + 40]:
            if end - low > WIDTH:
                break
            if other not in seen:
                seen[other] = weights[other]
                high = max(high, end)
        if (total := sum(seen.values())) > best:
            best, span = total, (low, high)
    return span
