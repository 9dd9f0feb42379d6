"""What every command is given: the flags they all share, and the `Memory` those flags pick."""

import shlex
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Annotated

from gitmem import Memory
from gitmem._cli import completion, terminal
from gitmem._cli.params import Param
from gitmem._cli.text import Line
from gitmem.errors import GitmemError


class WrongCall(GitmemError):
    """The command line itself is malformed; the exit code is 2."""


class Call:
    def __init__(
        self,
        use_global: Annotated[bool, Param("-g --global", "Act on global memory.")] = False,
        session: Annotated[str | None, Param("--session ID", "Act on a session's memory.")] = None,
        project: Annotated[
            str | None,
            Param("--project PATH_OR_ID", "Act on another project's memory.", completion.projects),
        ] = None,
        team: Annotated[bool, Param("--team", "Act on the memory of the project's team.")] = False,
        json: Annotated[bool, Param("--json", "Print one JSON value.")] = False,
        quiet: bool = False,
    ) -> None:
        self.project = project
        self.json = json
        self._quiet = quiet
        self._scope = "project"
        given = []
        if use_global:
            self._scope = "global"
            given.append(["--global"])
        if session is not None:
            self._scope = f"session:{session}"
            given.append(["--session", session])
        if project is not None:
            given.append(["--project", project])
        if len(given) > 1:
            names = " and ".join(flag[0] for flag in given)
            raise WrongCall(f"{names} each pick a scope", "give only one of them")
        self.scope_flag = given[0] if given else []
        if team:
            if self._scope != "project":
                raise WrongCall(f"--team and {given[0][0]} each pick a scope", "give only one")
            self._scope, self.scope_flag = "team", [*self.scope_flag, "--team"]
        if "" in self.scope_flag:
            # An unset shell variable must not quietly mean the current project.
            raise WrongCall(f"{self.scope_flag[0]} is empty", "give it a value, or leave it out")

    @cached_property
    def memory(self) -> Memory:
        return Memory(
            self._scope,
            project=self.project,
            on_warning=(lambda _: None) if self._quiet else terminal.warn,
            on_progress=terminal.progress,
        )

    def command(self, *words: str) -> str:
        """A command to suggest, which acts on the same scope as this call."""
        return shlex.join(["gitmem", *words, *self.scope_flag])

    def require_answer(self, yes: bool, what: str) -> None:
        if not yes and (self.json or not terminal.interactive()):
            raise WrongCall(f"{what} asks first, and cannot ask here", "add --yes")

    def answer(
        self, value: object, lines: Iterable[Line], *, empty: str = "", page: bool = False
    ) -> None:
        """Print `value` under --json, and otherwise `lines`.

        `empty` stands in for no lines. It goes to stderr, so that a pipe receives nothing.
        """
        if self.json:
            terminal.show_json(value)
        elif first := next(rest := iter(lines), None):
            terminal.show(chain([first], rest), page=page)
        elif empty:
            terminal.note(empty)
