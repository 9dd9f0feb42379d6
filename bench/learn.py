"""`learn` over a real project's conversations: what it sends, what it leaves out, and its price.

It needs a clone of entireio/cli. Both writers go through the SDK to a loopback model. Linux only.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench import real_transcripts
from bench.report import Row, report, skip
from tests.model_api import ModelApi, evidence

SHORT = 2000
"""Characters. A message of at most so many must arrive whole."""
_BYTES_A_TOKEN = 3
_NOT_TYPED = re.compile(r"<[a-z_-]+>|\[Request interrupted|\[Image")
_REFUSED = re.compile(r"^The user doesn't want to proceed.*?the user said:\n(.*)", re.DOTALL)
_REDACTED = re.compile(r"\[REDACTED[^]]*\]|\[[a-z_-]+-\d+\]")


class Machine:
    def __init__(self, folder: Path, api: ModelApi) -> None:
        self.home, self.project, self._api = folder, folder / "cli", api
        subprocess.run(["git", "init", "-q", self.project], check=True)

    def run(self, store: str, *words: str) -> tuple[dict, float]:
        """The command's JSON, and its peak memory in MB."""
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), **self._api.env}
        env["GITMEM_HOME"] = str(self.home / store)
        command = [sys.executable, "-m", "gitmem", *words, "--json"]
        with subprocess.Popen(
            command, cwd=self.project, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            out = process.stdout.read()
            peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        run = json.loads(out)
        if run.get("error"):
            sys.exit(f"error: `gitmem {' '.join(words)}` failed: {run['error']}")
        return run, peak


def _typed(file: Path) -> Iterator[str]:
    """Prompts, and reasons for a refusal. On purpose this is not gitmem's reader."""
    for line in file.read_bytes().splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        is_clients = any(record.get(key) for key in ("isMeta", "isSidechain", "isCompactSummary"))
        if record.get("type") != "user" or is_clients:
            continue
        content = record["message"]["content"]
        for block in [{"text": content}] if isinstance(content, str) else content:
            if refused := _REFUSED.match(str(block.get("content"))):
                yield refused[1].partition("\n\nNote: The user's next")[0]
            elif (text := block.get("text", "").strip()) and not _NOT_TYPED.match(text):
                yield text


def _plain(text: str) -> str:
    return " ".join(text.split())


def _left_out(short: Sequence[str], requests: Sequence[dict]) -> list[str]:
    """A message counts as sent if it differs only by secrets and personal data."""
    turns = (t for each in requests for c in evidence(each)["conversations"] for t in c["turns"])
    sent = {_plain(turn["user"]) for turn in turns if "user" in turn}
    redacted = [".+".join(map(re.escape, _REDACTED.split(s))) for s in sent if _REDACTED.search(s)]
    missing = (text for text in map(_plain, short) if text not in sent)
    return [text for text in missing if not any(re.fullmatch(each, text) for each in redacted)]


def _size(requests: Sequence[dict]) -> int:
    """The bytes of what a model reads: the prompt, the messages and the reply's schema."""

    def of(value: object) -> int:
        if isinstance(value, list):
            return sum(map(of, value))
        if isinstance(value, dict):
            return of(value.get("content") or value["text"])
        return len(str(value).encode())

    schemas = (json.dumps(each.get("output_config"), separators=",:") for each in requests)
    return sum(of(each["system"]) + of(each["messages"]) for each in requests) + of([*schemas])


def _wordy(request: dict) -> dict:
    """Sixty notes a request, so that the part for what is known is full from the second on."""
    turns = (t for each in evidence(request)["conversations"] for t in each["turns"])
    said = [turn["user"] for turn in turns if 40 < len(turn.get("user", "")) < 300]
    return {"facts": [{"text": _plain(each), "quote": each} for each in said[:60]]}


def _dreams(machine: Machine, api: ModelApi) -> list[dict]:
    """Dreams are repeated until they have read everything."""
    api.requests, api.answer = [], {"operations": []}
    while "left for the next dream" in str(machine.run("dreamed", "dream", "--yes")[0]["notes"]):
        pass
    return api.requests


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clone", type=Path, help="of entireio/cli, with its transcripts' branch")
    clone = parser.parse_args().clone or skip("give a clone of entireio/cli with --clone")
    with tempfile.TemporaryDirectory() as scratch, ModelApi() as api:
        machine = Machine(Path(scratch), api)
        files = real_transcripts.lay_out(clone, machine.home, machine.project)
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        short = [text for file in files for text in _typed(file) if len(text) <= SHORT]
        price, peak = machine.run("learned", "learn", "--dry-run")
        asked_in_dry_run, api.answer = len(api.requests), _wordy
        run = machine.run("learned", "learn", "--yes")[0]
        learned = list(api.requests)
        machine.run("learned", "learn", "--yes")
        asked_again = len(api.requests) - len(learned)
        dreamed = _dreams(machine, api)
    left_out, sent = _left_out(short, learned), _size(learned)
    tokens = sent / _BYTES_A_TOKEN
    rows = [
        Row("sent", sent / 1000, "by dreams", _size(dreamed) / 1000, 1 / 5, unit="KB"),
        Row("requests", len(learned), "its price", price["requests"], 1, unit=""),
        Row("at 3 bytes a token", tokens, "its price", price["tokens"], 1, unit="tokens"),
        Row("peak memory of the dry run", peak, "the limit", 300, 1, unit="MB"),
        Row("short messages left out", len(left_out), "all", len(short), 0, unit=""),
    ]
    code = report(f"{len(files)} conversations, in {megabytes:.0f} MB of transcripts.", rows)
    print(
        f"\nDreams took {len(dreamed)} requests. `learn` read {run['conversations']} conversations,"
        f" and its mock model proposed {len(run['changes'])} notes. Its dry run made"
        f" {asked_in_dry_run} requests, and a second run made {asked_again}."
    )
    print(*(f"left out: {text[:200]}" for text in left_out), sep="\n", file=sys.stderr)
    return code or int(bool(asked_in_dry_run or asked_again))


if __name__ == "__main__":
    sys.exit(main())
