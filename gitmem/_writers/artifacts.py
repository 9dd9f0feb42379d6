"""Skills, personas and commands as files: reading those in a scope, and writing one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Literal

from gitmem._entries import encoding
from gitmem._store.labels import ARTIFACT_FILES
from gitmem._store.snapshot import Snapshot
from gitmem._writers.plan import Strict

NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*")
"""As the Agent Skills format has it."""
_EVIDENCE = "\n## Evidence\n"
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---\n", re.DOTALL)


class Artifact(Strict):
    kind: Literal["skill", "persona", "command"]
    name: str
    description: str
    body: str
    sessions: list[str]
    reason: str = ""

    @property
    def file(self) -> str:
        return ARTIFACT_FILES[self.kind].format(self.name)

    def render(self) -> bytes:
        # A JSON string is a YAML one, so no description can add a key such as `allowed-tools`.
        description = json.dumps(" ".join(self.description.split())[:1024], ensure_ascii=False)
        # Claude Code runs !`command` and ```! blocks on loading a skill, without asking.
        body = re.sub(r"(```+|~~~+)[ \t]*!", r"\1", self.body.strip().replace("!`", "! `"))
        seen = ", ".join(f"`{session}`" for session in self.sessions)
        return (
            f"---\nname: {self.name}\ndescription: {description}\n---\n\n{body}\n"
            f"{_EVIDENCE}\nSeen in the sessions {seen}.\n"
        ).encode("utf-8", "replace")


def held(state: Snapshot) -> Iterator[Artifact]:
    for kind, template in ARTIFACT_FILES.items():
        pattern = re.compile(template.replace(".", r"\.").format("([^/]+)"))
        for path in sorted(state.files):
            if (match := pattern.fullmatch(path)) and (document := state.document(path)):
                text = encoding.decode_text(document.data).replace("\r\n", "\n")
                front = _FRONT_MATTER.match(text)
                rest = text[front.end() :] if front else text
                body, _, evidence = rest.rpartition(_EVIDENCE) if _EVIDENCE in rest else (rest,) * 3
                yield Artifact.model_validate(
                    {
                        "kind": kind,
                        "name": match[1],
                        "description": _description(front[1] if front else ""),
                        "body": body.strip(),
                        "sessions": re.findall("`([^`]+)`", evidence) if evidence != body else [],
                    }
                )


def _description(front_matter: str) -> str:
    line = re.search(r"^description:[ \t]*(.*)", front_matter, re.MULTILINE)
    text = line[1].strip() if line else ""
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except ValueError:
        return text
