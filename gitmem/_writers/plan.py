"""A dream's plan, and reading one from a file or a model without trusting it."""

import json
import re
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
)
from pydantic.json_schema import SkipJsonSchema

from gitmem._entries import cues, limits
from gitmem._store.scrubbing import unmarked_cues
from gitmem._text import to_text
from gitmem.errors import InvalidInput

Shape = TypeVar("Shape", bound=BaseModel)
NAMING = ("op", "id", "ids", "base", "conflict", "supersedes")
"""Keys whose values gitmem made up, and which no redaction may touch."""
_FENCE = re.compile(r"\A```(?:json)?|```\s*\Z")
"""Agents that are asked for JSON often save it inside one."""
_TYPES = ["fact", "rule", "decision", "fix", "context"]
NewType = Annotated[str | None, WithJsonSchema({"type": "string", "enum": _TYPES})]
ChangedType = Annotated[str | None, WithJsonSchema({"type": "string", "enum": ["", *_TYPES]})]
"""A model chooses among these. A plan from a file may name any type."""


Cues = Annotated[str, BeforeValidator(cues.as_text), AfterValidator(unmarked_cues)]
"""Cues in the wrong shape must not cost the note."""


def _gate_as_text(value: object) -> str:
    """A list is taken for its parts. Any other shape is refused later, like a bad pattern."""
    if isinstance(value, list):
        return "; ".join(map(str, value))
    text = str(value or "").strip()
    return "" if cues.is_none(text) else text


GateText = Annotated[str, BeforeValidator(_gate_as_text)]


class Strict(BaseModel):
    """A misspelt key is an error, since ignoring it would do something else than was asked."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Add(Strict):
    op: Literal["add"]
    text: str
    type: NewType = None
    topic: str | None = None
    section: str | None = None
    when: Cues = ""
    gate: GateText = ""
    supersedes: SkipJsonSchema[str | None] = None
    importance: SkipJsonSchema[float | None] = None
    expires: SkipJsonSchema[str | None] = None
    paths: SkipJsonSchema[list[str] | None] = None
    reason: str = ""


class Update(Strict):
    op: Literal["update"]
    id: str
    text: str
    type: ChangedType = None
    when: Cues = ""
    reason: str = ""


class Merge(Strict):
    op: Literal["merge"]
    ids: list[str] = Field(min_length=2)
    text: str
    type: ChangedType = None
    when: Cues = ""
    reason: str = ""


class Move(Strict):
    op: Literal["move"]
    id: str
    topic: str
    reason: str = ""


class Remove(Strict):
    op: Literal["remove"]
    id: str
    reason: str = ""


class Cue(Strict):
    op: Literal["cue"]
    id: str
    when: Cues = ""
    reason: SkipJsonSchema[str] = ""


class Gate(Strict):
    op: Literal["gate"]
    id: str
    gate: GateText = ""
    reason: str = ""


Change = Add | Update | Merge | Move | Remove
Annotation = Cue | Gate
Step = Change | Annotation
_OPS = ("add", "update", "merge", "move", "remove", "cue", "gate")


class Reply(Strict):
    """What a model returns. It has no say in which revision the plan applies to."""

    summary: str | None = None
    operations: list[Annotated[Step, Field(discriminator="op")]]


class Plan(Reply):
    base: str | None = None


def ids_in(step: Step) -> list[str]:
    if isinstance(step, Add):
        return step.supersedes.split(",") if step.supersedes else []
    return step.ids if isinstance(step, Merge) else [step.id]


def from_bytes(data: bytes, name: str) -> Plan:
    hint = 'a plan is JSON such as {"operations": [...]}; see `gitmem dream --help`'
    if len(data) > limits.FILE_BYTES:
        raise InvalidInput(f"{name} is larger than the limit of 16 MB a file", "split the plan")
    try:
        value = json.loads(_FENCE.sub("", to_text(data)))
    except limits.Unreadable as error:
        raise InvalidInput(f"{name} is not text", hint) from error
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidInput(f"{name} is not valid JSON at {place}: {error.msg}", hint) from error
    except (RecursionError, ValueError) as error:
        raise InvalidInput(
            f"{name} is nested too deeply, or has too long a number", hint
        ) from error
    return validated(Plan, {"operations": value} if isinstance(value, list) else value, name)


def validated(shape: type[Shape], value: Any, name: str) -> Shape:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        # After a step's number comes its op, which is no part of the place.
        path = pairwise((None, *first["loc"]))
        parts = [part for above, part in path if not (isinstance(above, int) and part in _OPS)]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")
        problem = {
            "missing": "it is missing",
            "extra_forbidden": "there is no such key",
            "model_type": "it should be a JSON object",
            "union_tag_not_found": '"op" is missing',
            "union_tag_invalid": f'"op" should be one of {", ".join(_OPS)}',
        }.get(first["type"], first["msg"].replace("Input", "it").replace("List", "it"))
        raise InvalidInput(
            f"{name} is not a valid plan at {place[:120] or 'its top level'}: {problem}",
            "`gitmem dream --help` describes a plan",
        ) from None
