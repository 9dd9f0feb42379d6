"""Private keys in PEM, OpenSSH, PGP or PuTTY form: whole, cut short, quoted or on one line."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitmem._privacy.findings import Finding

CUES = ("PRIVATE KEY", "Private-Lines:")
_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BEGIN = rf"-{{4,5}} ?BEGIN{_LABEL}|Private-Lines: \d{{1,3}}"
_WHOLE = rf"((?:[^-]|-(?!---))*+)-{{4,5}} ?END{_LABEL}"
_GAP = r"(?:\\[nr]|[\s>\"',+#]){1,200}+"
_HEADERS = rf"(?:{_GAP}[A-Z][\w-]{{2,20}}: [^\n\\]{{1,80}}+){{0,4}}"
_UNENDED = rf"{_HEADERS}(?:{_GAP})?(?:[A-Za-z0-9+/=]{{20,}}+(?:{_GAP}(?=[A-Za-z0-9+/=]{{20}}))?)++"


def find(text: str) -> Iterator[Finding]:
    position = 0
    for begin in re.finditer(_BEGIN, text):
        if begin.start() < position:
            continue
        whole = re.compile(_WHOLE).match(text, begin.end()) if begin[0][0] == "-" else None
        # Two mentions of the delimiters, with prose between them, are no key.
        if whole and _is_mostly_base64(whole[1]):
            position = whole.end()
        elif unended := re.compile(_UNENDED).match(text, begin.end()):
            position = unended.end()
        else:
            continue
        yield Finding(begin.start(), position, "private-key")


def _is_mostly_base64(body: str) -> bool:
    encoded = sum(map(len, re.findall(r"[A-Za-z0-9+/=]{20,}", body)))
    return encoded * 2 > len("".join(body.split()))
