"""The `Client` protocol: everything that gitmem needs to know about an agent program.

It is a base class, so that a client states only where it differs. The defaults are the hook format
that Claude Code and Codex share.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem import _clients, _text
from gitmem._home import processes, programs
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from gitmem._clients.listener import Earlier, Listener
    from gitmem._clients.registration import Command, Registered
    from gitmem._clients.settings_file import ClientFile

Record = dict[str, Any]
BACKGROUND_FLAG = "--background"
"""Tells a hook that the client does not wait for it, and shows the person nothing that it says."""
PARENT_FLAG = "--parent"
"""Tells a hook the client's process."""
_SHELL_TOOLS = ("Bash", "PowerShell")
_NOT_ZERO = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")
"""In a shell tool's response. The last stands for a code that is excused, such as grep's 1."""
_WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)"


class Situation(NamedTuple):
    """What decides which instructions a client loads for an agent."""

    folder: str
    subagent: str = ""
    """The kind of subagent. It is empty for the main agent."""
    transcript: str = ""
    reading: Sequence[str] = ()
    """The files that the agent is about to open with the client's tool for reading."""
    reported: Sequence[str] | None = None
    """The files that the client has said that it loaded, if it says so."""


class Refusal(NamedTuple):
    """A gate's answer to a tool call."""

    reason: str
    asks: bool
    """Whether the person decides. It is set only for a call that `can_ask`."""


class HookCall:
    """One call of a hook, in gitmem's terms. A value that is missing or malformed is empty."""

    def __init__(self, event: str, payload: Record) -> None:
        self.event = event
        self.is_ignored = False
        """Another hook answers this event, or it is a false alarm."""
        self.is_heard = True
        """Whether the client passes the answer on to the agent."""
        self.is_kept = True
        """Whether the agent still has the answer when the conversation is resumed."""
        self.host: Client | None = None
        """The client that runs this hook, if the hook was registered for another."""
        self.session = text(payload, "session_id")
        self.folder = text(payload, "cwd")
        self.transcript = text(payload, "transcript_path")
        self.compacted = payload.get("source") == "compact"
        window = table(payload, "context_window").get("context_window_size")
        self.window = max(window, 0) if isinstance(window, int) else 0
        tool, arguments = text(payload, "tool_name"), table(payload, "tool_input")
        self.tool_call = text(payload, "tool_use_id")[:128]
        """The same before and after one call of a tool."""
        self.may_write = not (tool.startswith("mcp__") or tool in ("Read", "Grep", "Glob"))
        self.file = text(arguments, "file_path", "path")
        self.command = text(arguments, "command", "cmd", "input") or text(payload, "tool_input")
        self.subagent = text(payload, "agent_id")[:128]
        self.subagent_kind = text(payload, "agent_type")
        self.resumed = payload.get("source") == "resume"
        self.prompt = text(payload, "prompt")
        file = self.file or text(arguments, "notebook_path")
        self.files: list[str] = [file] if file else []
        """Those that the tool reads or writes, as far as its arguments name them."""
        self.reading = self.files if tool == "Read" else []
        self.loaded = text(payload, "file_path")
        """A file of instructions that the client reports."""
        self.is_loaded_late = "trigger_file_path" in payload
        """Whether it came with a file that was read, and so goes at the next compaction."""
        self.failure = "" if payload.get("is_interrupt") else text(payload, "error")
        self.script = self.command if tool in _SHELL_TOOLS else ""
        """What a shell is given. Gates read only this, and never another tool's arguments."""
        self.workdir = ""
        """Where the script starts, if the call says so. It may lead from `folder`."""
        self.changed = self.files if tool in _WRITING_TOOLS else []
        """The files that another tool writes, moves or deletes."""
        self.can_ask = True
        """Whether the client would put this call to the person, if a gate asked for that."""
        is_detached = bool(arguments.get("run_in_background"))
        has_ended = event == "PostToolUse" and tool in _SHELL_TOOLS and not is_detached
        self.succeeded = has_ended and not any(map(table(payload, "tool_response").get, _NOT_ZERO))
        """After a script: whether it is known to have ended with the code 0."""
        self.output = ""
        """What a command printed, where the client does not say whether it failed."""
        if tool.startswith("mcp__") or tool in ("Grep", "Glob"):
            self.files, self.command, self.failure = [], "", ""

    def read_file(self, file: str, *, writes: bool) -> None:
        """Make it a call of a tool that reads or writes one file."""
        self.file, self.files, self.command = file, [file] if file else [], ""
        self.changed = self.files if writes else []

    def read_patch(self, patch: str) -> None:
        """Make it a call of the `apply_patch` tool that OpenAI's models use."""
        self.files = patched_files(patch)
        self.command, self.script, self.changed = patch, "", self.files


class Client:
    folder_variable = ""
    folder_name = ""
    """Its own folder is the one that the variable names, or else this one in the user's home."""
    program_names: tuple[str, ...] = ()
    """The names by which a person starts it."""
    events: tuple[str, ...] = (
        "SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "Stop", "SessionEnd",
        "PreToolUse", "PostToolUseFailure", "SubagentStart",
    )  # fmt: skip
    """The hooks that `install` registers."""
    event_names: Mapping[str, str] = {}
    matchers: Mapping[str, str] = {}
    """For each of those, its own name for the event, and what narrows it."""
    shell_tool = "Bash"
    """The name by which a matcher knows its tool for commands."""
    tells_exit_code = True
    """Whether the hook after a script learns how it ended. If not, `has_succeeded` is asked."""
    background_events: tuple[str, ...] = ()
    """Those that have nothing to tell the agent, if the client can run a hook without waiting."""
    groups_hooks = True
    """Whether its table of hooks has groups. One without them states its format's version."""
    is_parent = False
    """Whether it is known to its MCP server and to hooks only as their parent process."""
    starts_at_prompt = False
    """Whether memory comes with the first prompt, since what `SessionStart` says may be lost."""
    starts_server_in_project = True
    restarts_after_compaction = True
    """Whether `SessionStart` follows a compaction. If not, the next hook injects memory again."""
    takes_trust = True
    """Whether `install` can tell it to run gitmem's tools without asking."""
    remark = ""
    """What a person should know after `install`."""
    output_limit = 9_700
    """Bytes of text in a hook's answer. Claude Code swaps an answer of 10,000 characters for a
    preview, and Codex one of about as many bytes. The rest is for the JSON around the text."""
    tools: Mapping[str, str] = {}
    """Its tools by their names in lower case: each is a `command`, a `file` edit or a `task`."""
    notice_tags: tuple[str, ...] = ()
    notice_openings: tuple[str, ...] = ()
    """What marks a text that it puts into a conversation in the user's name."""
    prompt_frames: tuple[str, ...] = ()
    """Patterns for what it writes around the user's words."""
    instructed_subagents: tuple[str, ...] | None = None
    """The kinds of subagent that are known to get its instructions, unless all of them do."""

    def __init__(self, name: str) -> None:
        self.name = name

    def folder(self, *parts: str) -> str:
        own = os.environ.get(self.folder_variable) or os.path.join("~", self.folder_name)
        return os.path.join(os.path.abspath(os.path.expanduser(own)), *parts)

    def edits(self, command: "Command | None", trust: bool) -> "list[ClientFile]":
        """Its settings, not yet saved, with gitmem registered or, for no command, taken out."""
        raise NotImplementedError

    def handler(self, command: "Command", event: str) -> Record:
        """An event's entry in its table of hooks."""
        return command.hook(event, self)

    def registered(self) -> "Registered":
        raise NotImplementedError

    def is_present(self) -> bool:
        """Whether this machine has its folder or its program."""
        return os.path.isdir(self.folder()) or any(map(programs.find, self.program_names))

    def is_connected(self) -> bool:
        if not os.path.isdir(self.folder()):
            return False
        found = self.registered()
        return bool(found.hooks or found.server)

    def has_plugin(self) -> bool:
        """Whether a plugin connects it, so that `install` would make every hook run twice."""
        return False

    def skill_file(self, name: str, file: str) -> str:
        """Where in its folder a skill, persona or command goes. `file` is its path in memory."""
        return f"skills/{name}/SKILL.md"

    def loaded_files(self, folder: str) -> Iterable[str]:
        """The instructions that it reads by itself when it starts in a folder."""
        return ()

    def instructions(self, situation: Situation) -> Iterator[tuple[str, str]]:
        """Each file that an agent has from the client, with as much of its text as it has."""
        files: Iterable[str] = ()
        if situation.reported is not None:
            files = situation.reported
        elif self.instructs(situation.subagent):
            files = self.loaded_files(situation.folder)
        return ((file, read_text(file)) for file in files)

    def instructs(self, subagent: str) -> bool:
        kinds = self.instructed_subagents
        return not subagent or kinds is None or subagent in kinds

    def loaded_on_reading(self, folder: str, files: Sequence[str]) -> Iterable[str]:
        """The further instructions that it may load when it reads these files."""
        return ()

    def reports_instructions(self) -> bool:
        """In a hook: whether another hook is told of each file of instructions that it loads."""
        return False

    def own_memory(self, root: str, worktree: str, git_dir: str | None) -> str:
        """What it loads of the memory that it keeps of a checkout by itself."""
        return ""

    def hook_call(self, event: str, payload: Record) -> HookCall:
        return HookCall(event, payload)

    def hook_answer(self, event: str, for_agent: str, for_person: str) -> Record:
        told = {"hookEventName": event, "additionalContext": for_agent} if for_agent else None
        answer = {"hookSpecificOutput": told, "systemMessage": for_person}
        return {key: value for key, value in answer.items() if value}

    def refusal(self, refusal: Refusal) -> Record:
        """The answer of the hook before a tool call, in place of any other."""
        decision = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "ask" if refusal.asks else "deny",
            "permissionDecisionReason": refusal.reason,
        }
        return {"hookSpecificOutput": decision}

    def has_succeeded(self, transcript: str, tool_call: str) -> bool:
        """For an earlier script, if no hook could tell whether it ended with the code 0."""
        return False

    def process(self) -> int | None:
        """In a hook: the client's process, if its MCP server has to find the session by that."""
        return None

    def server_folder(self) -> str | None:
        """In an MCP server: the project's folder, if the client names it."""
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def server_session(self, metadata: Mapping[str, Any], by_process: str | None) -> str | None:
        """The session of an MCP call. `by_process` is what hooks recorded for `process`."""
        return text(metadata, "threadId") or None

    def transcripts(self, roots: Iterable[str]) -> Iterable[str]:
        """The transcripts that may belong to these checkouts. Only `origin` can tell."""
        return ()

    def transcript_folder(self, transcript: str) -> str:
        """The folder in which a conversation began, if its records do not name it."""
        return ""

    def origin(self, record: Record) -> tuple[str, str] | None:
        """The session and the folder that a record near a transcript's start names, if any.

        None if the record shows that the transcript is a subagent's.
        """
        return "", ""

    def message(self, record: Record) -> Record | None:
        """A record as `role` and `content`; empty to pass it over, None if it is another's."""
        return None

    def listener(self, earlier: "Earlier") -> "Listener":
        """For what `message` cannot read: a record that holds several, or needs earlier ones."""
        return _clients.listener.Listener()

    def usage(self, record: Record) -> tuple[int, int | None] | None:
        """The tokens in context as of a record, and the window if it names one. It may raise."""
        return None


class ParentClient(Client):
    """A client that names no session to its MCP server, but is the parent of it and of hooks."""

    is_parent = True

    def process(self) -> int | None:
        return processes.starter()

    def server_folder(self) -> str | None:
        return None

    def server_session(self, metadata: Mapping[str, Any], by_process: str | None) -> str | None:
        return by_process


def patched_files(patch: str) -> list[str]:
    return [file.strip() for file in re.findall(_PATCHED_FILE, patch)]


def read_text(path: str) -> str:
    """The start of a file of instructions; nothing if it cannot be read."""
    with suppress(OSError, ValueError, GitmemError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return _text.to_text(file.read(4 << 20))
    return ""


def folders_above(folder: str) -> list[str]:
    """A folder and all those around it, the nearest first."""
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *folders_above(parent)]


def folders_to_top(folder: str) -> list[str]:
    """A folder and those around it as far as its checkout's top; outside git, the folder alone."""
    above = folders_above(folder)
    tops = (n for n, each in enumerate(above) if os.path.exists(os.path.join(each, ".git")))
    return above[: next(tops, 0) + 1]


def text(record: Mapping[str, Any], *keys: str) -> str:
    """The first of these values that is a text."""
    values = (record.get(key) for key in keys)
    return next(
        (each for each in values if each and isinstance(each, str) and "\0" not in each), ""
    )


def table(record: Mapping[str, Any], key: str) -> Record:
    value = record.get(key)
    return value if isinstance(value, dict) else {}
