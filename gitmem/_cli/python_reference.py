"""Writes the reference of the Python API, docs/python.md, from the docstrings."""

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from inspect import getdoc, getmembers, getsource, isclass

from gitmem import Memory, errors, records

_INTRODUCTION = """\
# The Python API

<!-- Generated from the docstrings by `python3 dev.py docs`. Edit those, not this page. -->

A `gitmem.Memory` stands for one scope, and has a method for each command. It returns the frozen
[records](#records) of `gitmem.records`, and raises the [errors](#errors) of `gitmem.errors`. Those
modules and [`gitmem.memory_tool`](agents.md#anthropics-memory-tool) are the whole public API.
Modules whose names begin with an underscore may change.

```python
from gitmem import Memory

memory = Memory(project=".")
memory.add("Staging deploys need the VPN.", type="rule")
print(memory.search("vpn")[0].text)

for revision in memory.log(kind="dream", limit=1, changes=True):
    removed = [change.id for change in revision.changes if change.op == "removed"]
    if removed:
        memory.rollback(revision.rev, entries=removed)
```

## Memory
"""
_WIDTH = 100


def page() -> Iterator[str]:
    yield _INTRODUCTION
    (source,) = ast.parse(getsource(Memory)).body
    assert isinstance(source, ast.ClassDef)
    methods = [each for each in source.body if isinstance(each, ast.FunctionDef)]
    yield f"```python\n{_call('Memory', methods[0])}\n```\n\n{getdoc(Memory)}\n"
    yield "Where a method takes `**filters`, those are [the filters](review.md#select-revisions)"
    yield "`conversation`, `machine`, `author`, `branch` and `file`."
    for method in (each for each in methods if not each.name.startswith("_")):
        yield f"\n### `{method.name}`\n\n```python\n{_usage(method)}\n```\n"
        yield ast.get_docstring(method) or ""
    yield from _records()
    yield "\n## Errors\n\nEach has a `message`, which names the cause, and a `hint`.\n"
    yield "| error | means |\n|---|---|"
    for name, error in getmembers(errors, isclass):
        yield f"| `{name}` | {getdoc(error)} |"


def _usage(method: ast.FunctionDef) -> str:
    result = ast.unparse(method.returns) if method.returns else ""
    if "property" in map(ast.unparse, method.decorator_list):
        return f"memory.{method.name}: {result}"
    return _call(f"memory.{method.name}", method, f" -> {result}")


def _call(name: str, method: ast.FunctionDef, result: str = "") -> str:
    """Without `self` and the types of the arguments, which an editor shows."""
    for node in ast.walk(method.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    arguments = ast.unparse(method.args).split(", ")[1:]
    lines = [f"{name}("]
    for number, argument in enumerate(arguments, 1):
        argument += ", " if number < len(arguments) else ""
        if len(lines[-1] + argument + result) >= _WIDTH:
            lines[-1:] = [lines[-1].rstrip(), "    "]
        lines[-1] += argument
    return "\n".join(lines) + f"){result}"


def _records() -> Iterator[str]:
    yield "\n## Records\n\nTheir fields are also the keys that `--json` prints."
    yield "[records.py](../gitmem/records.py) has each field's type and meaning.\n"
    yield "| record | is | fields |\n|---|---|---|"
    for name, record in getmembers(records, isclass):
        if is_dataclass(record):
            parent = record.__mro__[1]
            inherited = [each.name for each in fields(parent)] if is_dataclass(parent) else []
            own = _names([each.name for each in fields(record) if each.name not in inherited])
            summary = " ".join((getdoc(record) or "").partition("\n\n")[0].split())
            listed = f"those of `{parent.__name__}`, and {own}" if inherited else own
            yield f"| `{name}` | {summary} | {listed} |"


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    sys.stdout.buffer.write("".join(row + "\n" for row in page()).encode())
