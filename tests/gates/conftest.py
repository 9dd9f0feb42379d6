"""An agent whose tool calls go through the hook, in this process."""

from itertools import count

import pytest

from gitmem import _clients
from gitmem._agents.events import Event
from tests.agents.conftest import settle
from tests.sync.conftest import bare, desktop, joined, laptop, remote  # noqa: F401 - fixtures

FORCE = "Never run `git push --force`."
_calls = count()


class Agent:
    def __init__(self, machine, session="s1", **fields):
        self.machine = machine
        self.usual = {"session_id": session, "cwd": str(machine.project), **fields}

    def hook(self, name, **payload):
        with self.machine.active():
            event = Event(None, name, _clients.named("claude-code"))
            event.handle(self.usual | payload)
        settle(self.machine)
        return event

    def use(self, tool, ending="PostToolUse", **arguments):
        """The refusal, or else None after the call has ended in that way."""
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"t{next(_calls)}"}
        event = self.hook("PreToolUse", **call)
        self.told = event.teller.told
        if ending and not event.keeper.refusal:
            self.hook(ending, **call)
        return event.keeper.refusal

    def run(self, command, ending="PostToolUse", **more):
        return self.use("Bash", ending, command=command, **more)

    def write(self, file):
        return self.use("Write", file_path=str(self.machine.project / file))


@pytest.fixture
def agent(machine):
    return Agent(machine)


def armed(memory, text=FORCE, **gate):
    """The id of a new rule with that gate."""
    id = memory.add(text, type="rule").id
    memory.enforce(id, **gate or {"command": "git push --force"})
    return id


def stops(machine, command="git push --force"):
    return Agent(machine).run(command, ending=None) is not None
