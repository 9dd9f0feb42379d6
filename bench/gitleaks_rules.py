"""Runs the rules of a gitleaks.toml as gitleaks does on plain text, and draws samples from them.

It has gitleaks's engine (RE2), keywords, entropy floors and allowlists. It does not decode base64.
"""

import math
import random
import re
import string
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from re import _parser

import re2

_CATEGORIES = {"DIGIT": string.digits, "WORD": string.ascii_letters + string.digits, "SPACE": " "}


class Rules:
    def __init__(self, path: Path) -> None:
        config = tomllib.loads(path.read_text(encoding="utf-8"))
        self.rules = [rule for rule in config["rules"] if "path" not in rule]
        self._allowed = config["allowlist"]
        self._compiled = {rule["id"]: re2.compile(rule["regex"]) for rule in self.rules}

    def find(self, text: str, only: dict | None = None) -> Iterator[str]:
        lowered = text.lower()
        for rule in [only] if only else self.rules:
            if not any(word.lower() in lowered for word in rule["keywords"]):
                continue
            for match in self._compiled[rule["id"]].finditer(text):
                group = rule.get("secretGroup")
                secret = match[group] if group else next(filter(None, match.groups()), match[0])
                line = text[text.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0]
                targets = {"secret": secret, "match": match[0], "line": line}
                lists = [self._allowed, *rule.get("allowlists", ())]
                is_allowed = any(_allows(each, targets) for each in lists)
                if _entropy(secret) > rule.get("entropy", 0) and not is_allowed:
                    yield secret

    def samples(self, seed: int = 0) -> Iterator[tuple[str, str, str]]:
        """For each rule that allows it: its id, a line that it reports, and the secret there."""
        draw = random.Random(seed)
        for rule in self.rules:
            pattern = re.sub(r"\(\?i\)", "", rule["regex"]).replace(r"\z", "$")
            try:
                parsed = _parser.parse(pattern.replace("[[:alnum:]]", "[a-zA-Z0-9]"))
            except re.error:
                continue
            for _ in range(50):
                text = _drawn(parsed, draw)
                # Most rules ask for a vendor's name, a sign and a value. People write those so.
                if r"[\s'" in pattern and (secret := next(self.find(text, rule), None)):
                    name = "_".join([*rule["keywords"][:1], *rule["id"].split("-")[1:]])
                    text = f"{name.upper()}={secret}"
                if secret := next(self.find(text, rule), None):
                    yield rule["id"], text, secret
                    break


def _allows(allowlist: dict, targets: dict[str, str]) -> bool:
    if allowlist.get("condition") == "AND" and "paths" in allowlist:
        return False
    target = targets[allowlist.get("regexTarget", "secret")]
    return any(re2.search(each, target) for each in allowlist.get("regexes", ())) or any(
        word in targets["secret"].lower() for word in allowlist.get("stopwords", ())
    )


def _entropy(text: str) -> float:
    return -sum(n / len(text) * math.log2(n / len(text)) for n in Counter(text).values())


def _drawn(parsed: list, draw: random.Random) -> str:
    text = ""
    for op, value in parsed:
        if op.name == "LITERAL":
            text += chr(value)
        elif op.name == "IN" and value[0][0].name != "NEGATE":
            text += draw.choice("".join(map(_members, value)))
        elif op.name in ("IN", "ANY", "NOT_LITERAL"):
            text += draw.choice(string.ascii_letters)
        elif op.name == "BRANCH":
            text += _drawn(draw.choice(value[1]), draw)
        elif op.name == "SUBPATTERN":
            text += _drawn(value[3], draw)
        elif op.name in ("MAX_REPEAT", "MIN_REPEAT"):
            low, high, inner = value
            text += "".join(_drawn(inner, draw) for _ in range(low and min(high, max(low, 24))))
    return text


def _members(item: tuple) -> str:
    op, value = item
    if op.name == "RANGE":
        return "".join(map(chr, range(value[0], value[1] + 1)))
    return chr(value) if op.name == "LITERAL" else _CATEGORIES.get(value.name[9:], "x")
