"""Which commands of a line are sure to have succeeded: when another one runs, and when it ends.

In `lint && commit` the lint has. Of `lint; commit`, `lint || true` or `lint | tail`, nobody knows.
"""

from gitmem._shell import ASIDE, END, GROUP, Command, Line

Places = frozenset[int]
"""Commands, by their places among those of the line."""
_NONE: Places = frozenset()


class _Sequence:
    """The whole line, or what stands within one pair of brackets, as far as it has been read."""

    def __init__(self, earlier: Places, is_aside: bool = False) -> None:
        self.is_aside = is_aside
        self._earlier = earlier
        self._begin_list()

    def _begin_list(self) -> None:
        self._chain = _NONE
        """Those of the `&&` chain so far."""
        self._pipeline = _NONE
        """Those that will have succeeded if the present pipeline does."""
        self._counts = True
        """False for a pipeline that is negated, or may be passed over."""

    def so_far(self) -> Places:
        return self._earlier | self._chain

    def on_success(self) -> Places:
        return self.so_far() | (self._pipeline if self._counts else _NONE)

    def run(self, places: Places) -> None:
        self._pipeline |= places

    def follow(self, operator: str, options: set[str]) -> None:
        if operator in ("|", "|&"):
            self._pipeline = self._pipeline if "pipefail" in options else _NONE
        elif operator == "!":
            self._counts = False
        elif operator == "&&":
            chain = self.on_success()
            self._begin_list()
            self._chain = chain
        else:
            if operator == ";" and "errexit" in options and not self._chain:
                self._earlier = self.on_success()
            self._begin_list()
            self._counts = operator != "||"


class Succession:
    def __init__(self, line: Line) -> None:
        self.before: list[Places] = []
        """For each command, those that have succeeded if it runs."""
        stack, options = [_Sequence(_NONE)], set[str]()
        for step in line.steps:
            current = stack[-1]
            if isinstance(step, Command):
                self.before.append(current.so_far())
                current.run(frozenset([len(self.before) - 1]))
                options = _after(step, options)
            elif step in (GROUP, ASIDE):
                stack.append(_Sequence(current.so_far(), is_aside=step == ASIDE))
            elif step == END:
                stack.pop()
                stack[-1].run(_NONE if current.is_aside else current.on_success())
            else:
                current.follow(step, options)
        self.on_success = stack[0].on_success()
        """Those that have succeeded if the whole line does."""


def _after(command: Command, options: set[str]) -> set[str]:
    """The shell's options, which `set` changes."""
    if command.program != "set":
        return options
    if any(word.startswith("+") for word in command.words):
        return set()
    has_e = any(word.startswith("-") and "e" in word for word in command.words)
    return options.union(command.words, ["errexit"] if has_e else [])
