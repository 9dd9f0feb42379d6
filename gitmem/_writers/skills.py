"""Skills, personas and commands as files: reading those in a scope, and writing one."""

import json
import os
import re
from collections.abc import Iterator
from typing import Literal

from gitmem import _clients
from gitmem._entries import comments, front_matter
from gitmem._home import disk
from gitmem._store.paths import ARTIFACT_FILES
from gitmem._store.snapshot import Snapshot
from gitmem._store.worktree import blob_id
from gitmem._text import to_text
from gitmem._workspace import Path, Workspace
from gitmem._writers.plan import Strict
from gitmem.errors import InvalidInput, NotFound
from gitmem.records import Skill

NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*")
"""As the Agent Skills format has it."""
_EVIDENCE = "\n## Evidence\n"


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
        description = _disarmed(" ".join(self.description.split())[:1024])
        description = json.dumps(description, ensure_ascii=False)
        # Claude Code runs !`command` and ```! blocks on loading a skill, without asking.
        body = re.sub(r"(```+|~~~+)[ \t]*!", r"\1", self.body.strip().replace("!`", "! `"))
        seen = ", ".join(f"`{session}`" for session in self.sessions)
        return (
            f"---\nname: {self.name}\ndescription: {description}\n---\n\n{_disarmed(body)}\n"
            f"{_EVIDENCE}\nSeen in the sessions {seen}.\n"
        ).encode("utf-8", "replace")


def _disarmed(text: str) -> str:
    """A model's words set no metadata. It may repeat those that were escaped before."""
    return comments.escape(comments.unescape(text))


def held(state: Snapshot) -> Iterator[Artifact]:
    for kind, template in ARTIFACT_FILES.items():
        pattern = re.compile(template.replace(".", r"\.").format("([^/]+)"))
        for path in sorted(state.files):
            if (match := pattern.fullmatch(path)) and (document := state.document(path)):
                text = to_text(document.data).replace("\r\n", "\n")
                front, rest = front_matter.split(text)
                body, _, evidence = rest.rpartition(_EVIDENCE) if _EVIDENCE in rest else (rest,) * 3
                yield Artifact.model_validate(
                    {
                        "kind": kind,
                        "name": match[1],
                        "description": front_matter.value(front, "description"),
                        "body": body.strip(),
                        "sessions": re.findall("`([^`]+)`", evidence) if evidence != body else [],
                    }
                )


def listing(workspace: Workspace) -> list[Skill]:
    with workspace.reading() as history:
        return [
            Skill(
                name=each.name,
                kind=each.kind,
                description=each.description,
                file=each.file,
                sessions=tuple(each.sessions),
            )
            for each in held(history.state())
        ]


def install(workspace: Workspace, name: str, client: str, to: Path | None, force: bool) -> str:
    skill = next((each for each in listing(workspace) if each.name == name), None)
    if not skill:
        raise NotFound(f'no skill "{name[:80]}" in {workspace.name}', "`gitmem skills` lists them")
    agent = _clients.known(client)
    folder = agent.folder() if to is None else os.path.abspath(os.path.expanduser(to))
    target = os.path.join(folder, *agent.skill_file(name, skill.file).split("/"))
    with workspace.reading() as history:
        state = history.state()
        present = disk.read(target)
        if present is not None and not force and not history.repository.has(blob_id(present)):
            raise InvalidInput(
                f"{target} exists, and is no version of this {skill.kind}",
                "move it away, or replace it with --force",
            )
        disk.write(target, state.data(state.files[skill.file]))
    return target
