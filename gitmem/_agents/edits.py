"""An agent's own edits of memory files, which are committed in its name.

The hook after a tool call commits them. A client may run that hook in the background, and go on or
exit before it is done. So the hook before the call notes the edit in the conversation's record, and
if the note is still there at a later hook that the client waits for, that one commits it. Any
other process that comes upon the edit first finds the note too: see `conversations.editing`.
"""

import os
import time
from typing import TYPE_CHECKING, NamedTuple

import gitmem
from gitmem._clients.client import HookCall, table, text
from gitmem._home.conversations import ANY_SCOPE, Conversation
from gitmem._home.home import Home
from gitmem._home.scope import Scope, scope_holding
from gitmem._projects.agent_scopes import agent_scopes

if TYPE_CHECKING:
    from gitmem._workspace import Workspace

_HINTS = (".gitmem", "GITMEM_HOME", "gitmem path", "/memory")


class Edit(NamedTuple):
    scope: str
    tool_call: str


def made_by(call: HookCall, home: Home, folder: str) -> Edit | None:
    """The edit that a tool call may make. A command's target is only a guess."""
    if not call.may_write:
        return None
    if call.file:
        place = os.path.join(folder, call.file)
        # A folder called memory may be Claude Code's own, which a project may have adopted.
        is_hinted = "/memory/" in call.file.replace("\\", "/")
    else:
        place = folder
        is_hinted = any(hint in call.command for hint in (home.path, *_HINTS))
    scope = scope_holding(home, place)
    if scope and scope.kind.agents_write:
        name = scope.name
    elif is_hinted:
        name = ANY_SCOPE
    else:
        return None
    # What an agent only reads may hold a person's own edit, which is not the agent's.
    if not call.file and gitmem._shell.only_looks(call.command):
        return None
    return Edit(name, call.tool_call)


def noted(record: Conversation) -> Edit | None:
    note = table(record, "edit")
    scope = text(note, "scope")
    return Edit(scope, text(note, "tool_call")) if scope else None


def note(record: Conversation, edit: Edit) -> None:
    record["edit"] = {**edit._asdict(), "at": time.time()}


def strike(record: Conversation, edit: Edit) -> None:
    """A later call's note stays."""
    if noted(record) == edit:
        del record["edit"]


def commit(workspace: "Workspace", edit: Edit) -> None:
    if edit.scope == ANY_SCOPE:
        touched = agent_scopes(workspace.home, workspace.scope.id, workspace.conversation)
    else:
        touched = [Scope(workspace.home, edit.scope)]
    for scope in touched:
        if scope.kind.agents_write:
            workspace.capture(scope, as_agent=True)
