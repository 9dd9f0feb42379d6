"""The parts of a text that a rewrite must not lose: paths, commands, numbers and negations."""

from __future__ import annotations

import re

_CODE = re.compile(r"`+([^`\n]+)`+")
_TOKEN = re.compile(r"[\w~$@./\\:=+%#*-]+")
_FILE = re.compile(r"\w{2}\.[A-Za-z]\w{0,9}$|^\.\w{2}")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_NEGATION = re.compile(
    r"\b(?:not|no|never|none|nor|neither|nothing|nobody|without|cannot|avoid|except|unless|dont"
    r"|forbidden|nicht|nie|niemals|kein\w*|pas|jamais|nunca|não|sin|не|нет|никогда|нельзя)\b"
    r"|n['’]t\b|[不没沒别別勿無无]|禁止|ない|ません|않|금지|없|말\s?것|마세요|마라|안\s?[되된돼함]",
    re.IGNORECASE,
)
_PROGRAM = re.compile(
    r"\b(?:git|npm|npx|pnpm|yarn|bun|pip|uv|poetry|cargo|docker|kubectl|helm|terraform|gradle|mvn"
    r"|dotnet|brew|apt|gh|rails|composer|systemctl) [a-z][\w:-]*"
    r"|\b(?:make|go|just) (?:test|build|lint|install|check|run|fmt|deploy|dev|clean|vet)\b"
    r"|\b(?:pytest|ruff|mypy|eslint|tsc|jest|vitest|psql|curl|rsync|sudo)\b"
)
_PROSE = re.compile(
    r" (?:is|are|was|and|or|for|to|in|on|as|not|with|the|a|an|instead|rather|over|when|if|only)$"
)


def facts(text: str) -> set[tuple[str, str]]:
    """Each with its kind: `command`, `path` or `number`."""
    found = {("command", " ".join(code.split())) for code in _CODE.findall(text)}
    prose = _CODE.sub(" ", text)
    found |= {("command", _PROSE.sub("", words)) for words in _PROGRAM.findall(prose)}
    for token in (word.rstrip(".:*").lstrip("*") for word in _TOKEN.findall(prose)):
        if re.match(r"--?[A-Za-z]|\$\w", token):
            found.add(("command", token))
        elif _FILE.search(token) or (re.search(r"[/\\]", token) and _is_path(token)):
            found.add(("path", token))
        else:
            found |= {("number", number) for number in _NUMBER.findall(token)}
    return found


def _is_path(token: str) -> bool:
    return len(token) > 2 and token.lower() not in ("and/or", "either/or", "i/o", "n/a")


def negations(text: str) -> int:
    return len(_NEGATION.findall(_CODE.sub(" ", text)))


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
