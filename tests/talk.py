"""Transcript records in each client's own shape."""

import json


def write(path, *records):
    """Append records to a transcript, and return its path."""
    with open(path, "a", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return path


def claude(role, content, tokens=None, **extra):
    message = {"role": role, "content": content}
    if tokens:
        message["usage"] = {"input_tokens": 5, "cache_read_input_tokens": tokens - 5}
    return {"type": role, "message": message, "timestamp": "2026-12-01T10:00:00.000Z", **extra}


def user(text):
    return claude("user", text)


def assistant(text, tokens=None):
    return claude("assistant", [{"type": "text", "text": text}], tokens)


def tool(name, **arguments):
    block = {"type": "tool_use", "id": "toolu_1", "name": name, "input": arguments}
    return claude("assistant", [block])


def bash(command):
    return tool("Bash", command=command)


def codex(payload, type="response_item"):
    return {"timestamp": "2026-12-01T10:00:00.000Z", "type": type, "payload": payload}


def codex_message(role, text):
    kind = "output_text" if role == "assistant" else "input_text"
    return codex({"type": "message", "role": role, "content": [{"type": kind, "text": text}]})


def codex_call(name, **arguments):
    return codex({"type": "function_call", "name": name, "arguments": json.dumps(arguments)})
