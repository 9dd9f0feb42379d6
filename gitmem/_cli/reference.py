"""Writes the command reference, docs/commands.md, from the help."""

import sys
from collections.abc import Iterator
from inspect import getdoc

from gitmem._cli import app, catalog
from gitmem._cli.call import Call
from gitmem._cli.params import REQUIRED, Declared, declared

_CONVENTIONS = """\
# Commands

<!-- Generated from the help by `python3 dev.py docs`. Edit the docstrings, not this page. -->

## Conventions

- A command acts on the current directory's project, unless a scope flag picks another scope.
- An `ID` is an entry's id or a unique prefix of it.
- A `REV` is a commit or its prefix, `HEAD~2`, a kind for its latest commit (`dream`, or `dream~1`
  for the one before), or a time (`2026-12-01`, `yesterday`, `"3 days ago"`).
- With `--json`, stdout holds one JSON value and nothing else. Warnings, progress and errors go
  to stderr. The keys are the fields of the records in [records.py](../gitmem/records.py).
- The exit code is 0 on success (also for no hits, nothing to do and a held run), 1 on failure,
  2 on a wrong call and 130 after Ctrl-C.
- Colour, wrapping, the pager and progress appear on a terminal only. Nothing prompts without one.
- Control and text-direction characters in memory are printed as `\\x1b` or `<U+202E>`. A piped
  `diff --raw` is the exception: it is exact, so that `git apply` takes it.
- `gitmem --install-completion` sets up bash, zsh, fish or PowerShell to complete commands, ids,
  revisions, kinds, types, projects and settings. `gitmem --version` prints the version, and after
  a `+` a fingerprint of the source, which tells two releases apart.
- `gitmem --help` lists the daily commands, and `gitmem help --all` every one.

| variable | meaning |
|---|---|
| `GITMEM_HOME` | The store. The default is `~/.gitmem`. |
| `GITMEM_MACHINE` | This machine's name in history. The default is the host name. |
| `GITMEM_EDITOR`, `VISUAL`, `EDITOR` | The editor for `edit`; the first that is set wins. |
| `GITMEM_PAGER`, `PAGER` | The pager. The default is `less`; empty means none. |
| `NO_COLOR` | Turns colour off. |
| `GITMEM_DEBUG` | Shows the traceback of an unexpected error. |
| `GITMEM_LOG` | A file for [the trace](recovery.md#the-trace), or `-` for standard error. |

Every command takes these after its name:
"""


def page() -> Iterator[str]:
    yield _CONVENTIONS
    yield from _table(list(declared(Call)))
    for topic, names in catalog.TOPICS.items():
        yield f"\n## {topic}"
        for name in names:
            yield from _command(name)


def _command(name: str) -> Iterator[str]:

    function = catalog.load(name)
    prose, examples = app.split_help(getdoc(function) or "")
    params = list(declared(function))
    arguments = [_usage(each) for each in params if not each.param.flags]
    yield f"\n### `{' '.join(['gitmem', name, *arguments])}`\n\n{prose}\n"
    if params:
        yield from _table(params)
        yield ""
    yield f"```sh\n{examples}\n```"


def _usage(each: Declared) -> str:
    param = each.param
    if param.flags:
        return " ".join(filter(None, [", ".join(param.flags), param.metavar]))
    return str(param.metavar) if each.default is REQUIRED else f"[{param.metavar}]"


def _table(params: list[Declared]) -> Iterator[str]:
    yield "| argument | meaning |\n|---|---|"
    for each in params:
        default = "" if each.default in (REQUIRED, None, False) else f" Default: {each.default}."
        yield f"| `{_usage(each)}` | {each.param.help}{default} |"


if __name__ == "__main__":
    sys.stdout.buffer.write("".join(row + "\n" for row in page()).encode())
