"""Replacing what the detectors find."""

from __future__ import annotations

import re

_SECRETS = {
    "github-token": r"\bgh[pousr]_[A-Za-z0-9]{36,255}",
    "anthropic-key": r"\bsk-ant-[A-Za-z0-9_-]{32,255}",
    "aws-key-id": r"\bAKIA[A-Z2-7]{16}\b",
}
_PERSONAL = {"email": r"\b[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"}


def scrub(text: str, personal: bool) -> str:
    for kind, pattern in (_SECRETS | _PERSONAL if personal else _SECRETS).items():
        text = re.sub(pattern, f"[redacted:{kind}]", text)
    return text
