"""The gate that a rule's own words call for, found without a model.

A wrong proposal costs a person's attention, so a clause counts only if every word up to its
condition or its reason is understood. `phrasing.py` has the letters that the patterns here use.
"""

import re
from collections.abc import Iterator, Sequence

from gitmem._entries import details, gates, phrasing
from gitmem._entries.gates import Gate
from gitmem._entries.phrasing import Phrase

_LONGEST = 2000
_LIST = r"[CT](?:(?:,J?|J)C)*"
_BETWEEN_CLAUSES = r"(?<!C),J?|,(?!J?C)J?|(?<=[Cx])J(?=[Nn])|(?<=[Cx])(?=[Nn][RUE]?C)"
_BAN = (
    rf"(?P<if>Q[xC]*|x+Q)?(?P<verbs>[NnRUEJ]*)(?P<what>{_LIST})(?:w(?P<with>{_LIST}))?"
    r"(?:(?P<where>x+Q)(?=[RUE]*N[RUE]*$))?(?P<after>[NnRUE]*)(?P<rest>[QWY].*|J[RU].*)?"
)
_NEEDS = (
    rf"J?[RU]?(?P<checks>{_LIST})R?B[RU]?(?P<what>{_LIST})(?P<rest>[,QY].*)?",
    rf"B[RU]?(?P<what>{_LIST}),?[RU](?P<checks>{_LIST})(?P<rest>[,QY].*)?",
)
_NOT_SAID = r"(?ms)^[ \t>]*(```|~~~).*?(?:^[ \t>]*\1|\Z)|^[ \t]*\|.*?$|~~.*?~~"
_ASIDE = r"(`[^`]*`)|\((?!unless|except|only)[^()]*\)"
_POINTER = r"(?i)\b(?:any of )?(?:these|the following|in this order)(?: files| commands)?\b"
_PLACEHOLDER = (
    r"""(?:=|(?<!\S))["']?(?:<[^<>]*>|\[[^\]]*\]|\{[^{}]*\}|\$\w+|\.\.\.|…)+["']?(?!\S)"""
)
_BARE_PATH = r"(`[^`]*`)|(?<!\S)[\w-]+/(?:[\w*/-]|\.\w)*(?![\w/])"
_LOOSE_BAN = (
    rf"(?:[Qx]x*[Nn]x|Qx*[Nn]|[Nn])(?:[RUE]?x{{0,2}}|x{{0,4}}w|E[xQ]{{0,5}})[RU]?(?P<what>{_LIST})"
)
_CHANGING = frozenset(("delete", "remove", "overwrite", "rename", "move"))
_TURNING = frozenset(("forget", "skip", "omit", "pipe", "trust", "rely"))
"""With these, what follows a ban is not forbidden."""
_FILE = (
    r"\.[\w.-]+|[A-Z]\w*file|[\w*.-]+\.(?:c|cc|cpp|cs|css|go|h|html|ini|java|js|json|jsx|kt|lock|md"
    r"|mod|php|proto|py|rb|rs|sh|snap|sql|sum|swift|tf|tfstate|toml|ts|tsx|txt|xml|ya?ml)"
    r"|(?!origin/|refs/)[\w*.@~{},-]*/[\w*./@{},-]*"
)


def gate_for(
    text: str, lead_ins: Sequence[str], headings: Sequence[str], paths: Sequence[str]
) -> Gate | None:
    """`paths` are the globs of the files that the rule applies to."""
    text = _plain(text)
    if "`" not in text and not paths:
        return None
    said = phrasing.sentences(text)
    found = [gate for sentence in said for gate in _gates_in(sentence, paths)]
    frame = next(iter([*lead_ins[-1:], *headings[-1:]]), None)
    if frame and said and not found and not re.search("[Nn]", said[0].letters):
        found = list(_gates_below(_plain(frame), said[0]))
    return _joined(found, _recommended(said))


def named_in(text: str) -> Gate | None:
    """What a sentence that opens with a ban names. That is enough to have the rule said again."""
    commands: list[str] = []
    writes: list[str] = []
    text = _plain(re.sub(_BARE_PATH, lambda found: found[1] or f"`{found[0]}`", text))
    for sentence in phrasing.sentences(text) if "`" in text else ():
        found = re.match(_LOOSE_BAN, sentence.letters)
        if not found:
            continue
        words = {term.lower() for term in sentence.terms[: found.start("what")]}
        code = sentence.code(*found.span("what"))
        if "E" in found[0] or words & _CHANGING:
            writes += filter(None, map(_glob, code))
        elif not words & _TURNING:
            commands += (each for each in _commands(code, is_run=True) if " " in each)
    return gates.usable(Gate(tuple(commands), tuple(writes)).text())


def _plain(text: str) -> str:
    """Its prose, in lines that are not wrapped, with each command in backticks."""
    text = re.sub(_NOT_SAID, "", text[:_LONGEST])
    text = re.sub(r"\n(?![ \t]*(?:[-*>\n]|\d+\.))", " ", text)
    return details.with_commands_marked(re.sub(_ASIDE, r"\1", text))


def _gates_below(frame: str, item: Phrase) -> Iterator[Gate]:
    """The item completes the last sentence of its lead-in or heading."""
    frame = frame.rstrip("*_:： \n")
    marked, has_pointer = re.subn(_POINTER, "`…`", frame, count=1)
    for opening in phrasing.sentences(marked if has_pointer else f"{frame} `…`")[-1:]:
        if "…" in opening.terms:
            at = opening.terms.index("…")
            parts = opening.part(0, at), item, opening.part(at + 1)
            letters = "".join(part.letters for part in parts)
            yield from _gates_in(Phrase(letters, tuple(t for p in parts for t in p.terms)), ())


def _gates_in(sentence: Phrase, paths: Sequence[str]) -> Iterator[Gate]:
    if "?" in sentence.terms or "？" in sentence.terms:
        return
    for pattern in _NEEDS:
        if (found := re.fullmatch(pattern, sentence.letters)) and re.search("[RU]", found[0]):
            commands = _commands(sentence.code(*found.span("what")), is_run=True)
            checks = _checks(sentence.code(*found.span("checks")))
            if commands and checks:
                yield Gate(commands, (), checks, bool(re.match(",?Q", found["rest"] or "")))
    clauses = sentence.split(_BETWEEN_CLAUSES)
    has_limit = any(re.fullmatch(r"Q[^Nn]*|x+Q", clause.letters) for clause in clauses)
    is_choice = bool(re.match("[RU]", sentence.letters))
    for clause in clauses:
        if gate := _ban(clause, paths, is_choice):
            yield gate._replace(asks=gate.asks or has_limit)


def _ban(clause: Phrase, paths: Sequence[str], is_choice: bool) -> Gate | None:
    """`is_choice` says that the sentence recommends something, as in "Use `a`, not `b`"."""
    found = re.fullmatch(_BAN, clause.letters)
    if not found or re.match("Q[^Y]*Z", rest := found["rest"] or ""):
        return None
    # German and Dutch put the verb after the condition.
    verbs = found["verbs"] + found["after"] + "".join(re.findall("^Qx+([RUE])$", rest))
    has_verb = bool(re.search("[RUE]", verbs))
    is_banned = "N" in verbs or ("n" in verbs and (has_verb or is_choice))
    if not is_banned or "nN" in verbs:
        return None
    code = clause.code(*found.span("what"))
    asks = bool(found["if"] or found["where"] or rest.startswith(("Q", "W")))
    if "E" in verbs:
        globs = paths if found["what"] == "T" else filter(None, map(_glob, code))
        return Gate(writes=tuple(globs), asks=asks)
    others = clause.code(*found.span("with")) if found["with"] else []
    if found["with"]:
        code = [_with_flag(first, second) for first in code for second in others]
    commands = _commands(code, is_run="R" in verbs)
    if re.fullmatch(rf"W[RU]?{_LIST}", rest) and (
        needs := _checks(clause.code(found.start("rest")))
    ):
        return Gate(commands, needs=needs)
    return Gate(commands, asks=asks)


def _with_flag(first: str, second: str) -> str:
    command, flag = (second, first) if first.startswith("-") else (first, second)
    return f"{command} {flag}" if flag.startswith("-") else ""


def _checks(code: Sequence[str]) -> tuple[str, ...]:
    return _commands([each for chain in code for each in chain.split("&&")], is_run=True)


def _commands(code: Sequence[str], is_run: bool) -> tuple[str, ...]:
    found: list[str] = []
    for each in code:
        words = re.sub(_PLACEHOLDER, "", each.removeprefix("$ ")).split()
        if words == ["--no-verify"]:
            found += ["git commit --no-verify", "git push --no-verify"]
        elif words and _is_command(words, is_run):
            found.append(" ".join(words))
    return tuple(each for each in found if ";" not in each and gates.usable(f"command {each}"))


def _is_command(words: Sequence[str], is_run: bool) -> bool:
    """What is only "used" may be a name in code, unless its program is known or it has a flag."""
    program = words[0]
    if program in details.PROGRAMS or re.fullmatch(r"\./[\w./-]*\w", program):
        return True
    if is_run and re.fullmatch(r"(?:[\w.-]+/)*[\w-]+\.sh|(?:bin|scripts?)/[\w-]+", program):
        return True
    has_flag = any(re.match("--?[a-zA-Z]", word) for word in words[1:])
    return bool(re.fullmatch("[a-z][a-z0-9-]+", program)) and (is_run or has_flag)


def _glob(code: str) -> str | None:
    path = re.sub("<[^<>/]*>", "*", code).removeprefix("./")
    if not re.fullmatch(_FILE, path) or not gates.usable(f"write {path}"):
        return None
    return f"{path}**" if path.endswith("/") else path


def _recommended(said: Sequence[Phrase]) -> list[set[str]]:
    clauses = (clause for sentence in said for clause in sentence.split(_BETWEEN_CLAUSES))
    advice = (clause for clause in clauses if re.fullmatch("[RU]C[^Nn]*", clause.letters))
    return [set(clause.code()[0].split()) for clause in advice]


def _joined(found: Sequence[Gate], recommended: Sequence[set[str]]) -> Gate | None:
    """A rule has one gate, so the firmest of its prohibitions count, and those like them."""

    def stops_advice(command: str) -> bool:
        return any(set(command.split()) < words for words in recommended)

    left = (g._replace(commands=tuple(c for c in g.commands if not stops_advice(c))) for g in found)
    usable = [gate for gate in left if gate.commands or gate.writes]
    if not usable:
        return None
    first = min(usable, key=lambda gate: (bool(gate.needs), gate.asks))
    alike = [gate for gate in usable if (gate.needs, gate.asks) == (first.needs, first.asks)]
    commands = tuple(each for gate in alike for each in gate.commands)
    writes = tuple(each for gate in alike for each in gate.writes)
    return gates.usable(first._replace(commands=commands, writes=writes).text())
