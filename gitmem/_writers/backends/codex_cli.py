"""The user's `codex` command, run for one turn."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gitmem._clients import codex
from gitmem._clients.client import table, text
from gitmem._home import disk
from gitmem._writers.backends import Answer, Question, credentials
from gitmem._writers.backends.program import Program

_FEATURES_OFF = (
    "hooks", "shell_tool", "unified_exec", "shell_snapshot", "code_mode", "code_mode_host",
    "multi_agent", "apps", "plugins", "view_image", "image_generation", "browser_use",
    "computer_use", "goals", "memories", "sleep_tool", "unbounded_connection_retries",
)  # fmt: skip
_NEUTRAL = {
    **{f"features.{name}": False for name in _FEATURES_OFF},
    "agents.enabled": False,
    "approval_policy": "never",
    "web_search": "disabled",
    "notify": [],
    "project_doc_max_bytes": 0,
    "developer_instructions": "",
    "skills.include_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
}
"""Laid over the user's settings, which are still needed for their provider and model."""
_ALONE = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")


class CodexCli(Program):
    command, product, sign_in = "codex", "Codex", "run `codex login`"

    def secrets(self) -> Iterator[str]:
        provider = _provider()
        variables = [text(provider, "env_key"), *table(provider, "env_http_headers").values()]
        yield from (os.environ.get(str(name), "") for name in variables)
        yield from map(str, table(provider, "http_headers").values())
        yield from credentials.among(table(provider, "query_params"))
        yield text(provider, "experimental_bearer_token")

    def signed_out(self, sign: str) -> tuple[str, str]:
        cause, cure = super().signed_out(sign)
        name = text(_provider(), "env_key")
        return cause, f"check {name}" if name else cure

    def ask(self, question: Question) -> Answer:
        with disk.scratch() as folder:
            prompt, schema = (os.path.join(folder, name) for name in ("prompt.md", "schema.json"))
            for path, content in ((prompt, question.prompt), (schema, json.dumps(question.schema))):
                with open(path, "w", encoding="utf-8") as file:
                    file.write(content)
            settings = {
                **_NEUTRAL,
                "model_instructions_file": prompt,
                "model_reasoning_effort": question.effort,
            }
            words = [*_ALONE, "--output-schema", schema]
            if question.model:
                words.append(f"--model={question.model}")
            for key, value in settings.items():
                words += ["-c", f"{key}={json.dumps(value, ensure_ascii=False)}"]
            words += ["-c", _servers_off()]
            # Codex loads a skill that its prompt names as $name.
            evidence = "\n".join(question.blocks()).replace("$", "\\u0024")
            out, err = self.run([*words, "-"], evidence, folder)
        return self._answer(out, err)

    def _answer(self, out: str, err: str) -> Answer:
        said = ""
        for line in out.split("\n"):
            with suppress(ValueError, TypeError, AttributeError):
                event = json.loads(line)
                if table(event, "item").get("type") == "agent_message":
                    said = text(event["item"], "text")
                elif event.get("type") == "turn.failed":
                    raise self.failure(_message(event))
                elif event.get("type") == "turn.completed":
                    usage = table(event, "usage")
                    read, written = (int(usage.get(f"{k}_tokens", 0)) for k in ("input", "output"))
                    return Answer(said, read, written)
        errors = [line for line in err.splitlines() if not line.startswith("WARNING")]
        said = credentials.redacted(" ".join(errors).strip()[-4000:], self.secrets())
        raise self.failure(said[-400:] or "it gave no result")


def _message(failed: dict[str, object]) -> str:
    """It may be a server's whole reply, with the message inside it."""
    said = text(table(failed, "error"), "message")
    with suppress(ValueError, AttributeError):
        return _message(json.loads(said)) or said
    return said


def _servers_off() -> str:
    """Codex has no switch for all of its MCP servers.

    It splits a setting's key at every dot, quoted or not, so their names go into the value.
    """
    servers = table(codex.CLIENT.config(), "mcp_servers")
    names = (json.dumps(name, ensure_ascii=False) for name in servers)
    rows = ",".join(f"{name}={{enabled=false}}" for name in names)
    return f"mcp_servers={{{rows}}}"


def _provider() -> dict[str, Any]:
    config = codex.CLIENT.config()
    return table(table(config, "model_providers"), text(config, "model_provider"))
