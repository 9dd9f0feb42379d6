"""The commands, paths and numbers in a text, by which two that read alike say different things."""

import re

from gitmem._entries.words import negations

_CODE = re.compile(r"`+([^`\n]+)`+")
_TOKEN = re.compile(r"[\w~$@./\\:=+%#*-]+")
_FILE = re.compile(r"\w{2}\.[A-Za-z]\w{0,9}$|^\.\w{2}")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_PROGRAM = re.compile(
    r"\b(?:git|npm|npx|pnpm|yarn|bun|pip|uv|poetry|cargo|docker|kubectl|helm|terraform|gradle|mvn"
    r"|dotnet|brew|apt|gh|rails|composer|systemctl) [a-z][\w:-]*"
    r"|\b(?:make|go|just) (?:test|build|lint|install|check|run|fmt|deploy|dev|clean|vet)\b"
    r"|\b(?:pytest|ruff|mypy|eslint|tsc|jest|vitest|psql|curl|rsync|sudo)\b"
)
_PROSE = re.compile(
    r" (?:is|are|was|and|or|for|to|in|on|as|not|with|the|a|an|instead|rather|over|when|if|only)$"
)
_DISTINCT = (
    "git npm npx pnpm yarn bun pip pip3 uv poetry cargo docker kubectl helm terraform gradle mvn "
    "dotnet brew apt apt-get gh rails composer systemctl conda sudo rm chmod pytest"
)
"""Programs whose names are no ordinary words, and so are known without backticks."""
_IN_CODE = (
    "make go just ruff mypy eslint tsc jest vitest psql curl wget rsync python python3 node deno "
    "bundle rake mise tox aws az gcloud docker-compose pkill killall chown sed grep ssh scp "
    "prettier black gofmt mysql prisma tofu pulumi"
)
PROGRAMS = frozenset(f"{_DISTINCT} {_IN_CODE}".split())
_SUBCOMMAND = (
    "add|apply|build|check|checkout|ci|clean|clippy|commit|compose|delete|deploy|destroy|down|fmt"
    "|install|lint|merge|prune|publish|pull|push|rebase|reset|restore|stash|system|test|uninstall"
    r"|update|upgrade|vet|run [a-z]+(?:[:-][a-z]+)*|db:[a-z:]*[a-z]"
)
_ARGUMENTS = r"(?: --?[A-Za-z][\w-]*| \.(?=[\s,]|$))*"
_UNMARKED = (
    rf"`[^`]*`|(?<![\w./-])((?:(?:{_DISTINCT.replace(' ', '|')})(?: (?:{_SUBCOMMAND})){{0,2}}"
    rf"|(?:make|go|just) (?:{_SUBCOMMAND})|--no-verify){_ARGUMENTS})(?![\w/-]|[.']\w)"
)
_ACT = r"(?:commit(?:s|ting)?|push(?:es|ing)?)"
_IDIOMS = (
    rf"(?i)`[^`]*`|(?P<force>\b(?:git )?force[- ]push(?:es|ing)?\b(?P<to> to\b)?)"
    rf"|(?P<word>\bbefore (?:every |each |any |a |you )?|\b(?:never|not|don.t) (?=\w+ (?:or \w+ )?"
    rf"(?:with|unless|until)))(?P<acts>{_ACT}(?: (?:or|and) {_ACT})?)\b(?: (?:code|changes)\b)?"
)


def with_commands_marked(text: str) -> str:
    """With backticks around well-known commands, and those in place of words like "force-push"."""
    if re.search("(?i)push|commit", text):
        text = re.sub(_IDIOMS, _spelled_out, text)
    return re.sub(
        _UNMARKED, lambda found: f"`{found[1]}`" if found[1] else found[0], text, flags=re.A
    )


def _spelled_out(found: re.Match[str]) -> str:
    if found["force"]:
        return "`git push --force`" + (" on" if found["to"] else "")
    if found["acts"]:
        acts = re.findall("commit|push", found["acts"].lower())
        return found["word"] + " or ".join(f"`git {act}`" for act in acts)
    return found[0]


def facts(text: str) -> set[tuple[str, str]]:
    """Each with its kind: `command`, `path` or `number`."""
    found = {("command", " ".join(code.split())) for code in _CODE.findall(text)}
    rest = prose(text)
    found |= {("command", _PROSE.sub("", words)) for words in _PROGRAM.findall(rest)}
    for token in (word.rstrip(".:*").lstrip("*") for word in _TOKEN.findall(rest)):
        if re.match(r"--?[A-Za-z]|\$\w", token):
            found.add(("command", token))
        elif _FILE.search(token) or (re.search(r"[/\\]", token) and _is_path(token)):
            found.add(("path", token))
        else:
            found |= {("number", number) for number in _NUMBER.findall(token)}
    return found


def _is_path(token: str) -> bool:
    return len(token) > 2 and token.lower() not in ("and/or", "either/or", "i/o", "n/a")


def dropped(old: str, new: str) -> list[str]:
    """What `old` says and `new` does not, each as words for a person."""
    plain = " ".join(new.replace("`", "").split())
    return sorted(
        f'the {kind} "{fact}"'
        for kind, fact in facts(old) - facts(new)
        if not re.search(_alone(kind, fact), plain)
    )


def _alone(kind: str, fact: str) -> str:
    if kind == "number":
        return rf"(?<!\d)(?<!\d[.,:]){re.escape(fact)}(?![.,:]?\d)"
    return rf"(?<![\w/-]){re.escape(fact)}(?![\w-]|[./]\w)"


def prose(text: str) -> str:
    return _CODE.sub(" ", text)


def numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(text))


def brings_nothing_new(new: str, old: str) -> bool:
    """Of two texts that read alike: whether the new one has no other detail, and is not turned."""
    return not dropped(new, old) and bool(negations(new)) == bool(negations(old))
