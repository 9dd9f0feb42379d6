"""VS Code runs Claude Code's hooks and takes their answers, but its tools have other names."""

from gitmem._clients.client import HookCall, Record, patched_files, table, text

_SHELL_TOOLS = ("run_in_terminal", "runTerminalCommand")
_WRITING_TOOLS = (
    "create_file", "replace_string_in_file", "multi_replace_string_in_file",
    "insert_edit_into_file", "edit_notebook_file", "createFile", "editFiles", "deleteFile",
)  # fmt: skip


def read_tool(call: HookCall, payload: Record) -> None:
    tool, arguments = text(payload, "tool_name"), table(payload, "tool_input")
    # Its hooks are not told whether every call is approved without the person.
    call.can_ask = False
    if tool in _SHELL_TOOLS:
        call.script = call.command
    elif tool == "apply_patch":
        call.changed = patched_files(call.command)
    elif tool in _WRITING_TOOLS:
        edits = [arguments, *_listed(arguments, "replacements"), *_listed(arguments, "files")]
        call.changed = list(filter(None, map(_file_of, edits)))


def _listed(arguments: Record, key: str) -> list[object]:
    given = arguments.get(key)
    return given if isinstance(given, list) else []


def _file_of(edit: object) -> str:
    return text(edit if isinstance(edit, dict) else {"path": edit}, "filePath", "path")
