"""The user's `claude` command in print mode."""

import json
import os
from collections.abc import Iterable
from typing import Any

from gitmem._clients import claude_code
from gitmem._clients.client import table
from gitmem._home import disk
from gitmem._writers.backends import Answer, Question, claude_models, credentials
from gitmem._writers.backends.program import Program

_NEUTRAL = {
    "disableAllHooks": True,
    "autoMemoryEnabled": False,
    "language": "",
    "outputStyle": "default",
    "permissions": {"defaultMode": "default"},
}
"""Laid over the user's settings, which are still needed for their gateway and credentials."""
_ALONE = (
    "--print", "--output-format", "json", "--tools", "", "--strict-mcp-config",
    "--settings", json.dumps(_NEUTRAL), "--disable-slash-commands", "--no-session-persistence",
)  # fmt: skip
_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"


class ClaudeCli(Program):
    command, product, sign_in = "claude", "Claude Code", "run `claude` and sign in with /login"

    def __init__(self, timeout: int, retries: int) -> None:
        super().__init__(timeout)
        self._retries = retries

    def model(self, wanted: str | None, family: str) -> str:
        return claude_models.chosen(wanted, family, _variables())

    def secrets(self) -> Iterable[str]:
        return credentials.among(_variables())

    def signed_out(self, sign: str) -> tuple[str, str]:
        cause, cure = super().signed_out(sign)
        variables, file = _variables(), claude_code.CLIENT.folder("settings.json")
        if sign.lower() == "not logged in":
            if not os.environ.get("CLAUDECODE"):
                return cause, cure
            return (
                "`claude` is not signed in when a hook or a tool starts it: Claude Code does not "
                f"pass {_TOKEN}, or the sign-in of an app around it, on to those",
                f'{cure}, or put {_TOKEN} from `claude setup-token` under "env" in {file}',
            )
        # Each of these takes the place of a sign-in with /login.
        for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"):
            if variables.get(name):
                return cause, f"check {name}, or unset it and {cure}"
        if _settings().get("apiKeyHelper"):
            return cause, f"check the apiKeyHelper in {file}"
        if variables.get(_TOKEN):
            return cause, f"renew {_TOKEN} with `claude setup-token`"
        return cause, cure

    def ask(self, question: Question) -> Answer:
        # Even with no tools, `claude` reads a file that its prompt names as @path, and sends it.
        text = "\n".join(question.blocks()).replace("@", "\\u0040")
        words = [*_ALONE, f"--model={question.model}"]
        words += ["--json-schema", json.dumps(question.schema)]
        variables = {
            "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
            "CLAUDE_CODE_MAX_RETRIES": str(self._retries),
            "CLAUDE_CODE_EFFORT_LEVEL": question.effort,
        }
        with disk.scratch() as folder:
            # On Windows, `claude.cmd` would cut an argument at its first newline.
            prompt = os.path.join(folder, "prompt.txt")
            disk.write_new(prompt, question.prompt.encode(), durable=False)
            words += ["--system-prompt-file", prompt]
            out, err = self.run(words, text, folder, variables)
        try:
            result = json.loads(out)
            # With the user's `verbose` setting on, every message is listed, and the result last.
            result = result[-1] if isinstance(result, list) else result
            usage = result.get("usage") or {}
            read = sum(int(count) for key, count in usage.items() if key.endswith("input_tokens"))
            written = int(usage.get("output_tokens", 0))
        except (ValueError, TypeError, AttributeError, IndexError) as error:
            raise self.failure(err or out or "it gave no result") from error
        said = str(result.get("result") or result.get("subtype"))
        if result.get("is_error"):
            raise self.failure(said)
        # It hands over a structured reply by calling a tool.
        stop = result.get("stop_reason")
        stop = "end_turn" if stop in (None, "tool_use") else str(stop)
        value = result.get("structured_output")
        return Answer(said if value is None else json.dumps(value), read, written, stop)


def _settings() -> dict[str, Any]:
    return disk.read_json(claude_code.CLIENT.folder("settings.json"))


def _variables() -> dict[str, str]:
    """The environment that `claude` works in."""
    return {**os.environ, **table(_settings(), "env")}
