"""A tour: the real commands, on two make-believe machines in a temporary folder."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

from gitmem import Memory
from gitmem._cli import terminal
from gitmem._cli.call import Call
from gitmem._cli.main import run
from gitmem._cli.params import Param
from gitmem._cli.text import Line
from gitmem._home import disk
from gitmem._short import short_id
from gitmem.errors import GitmemError

_HOMES = (
    "HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME",
    "XDG_CONFIG_HOME",
)  # fmt: skip
_ORIGIN = '[remote "origin"]\n\turl = https://example.com/shop/api.git\n'


def demo(
    call: Call,
    keep: Annotated[bool, Param("--keep", "Keep the temporary folder, to look around.")] = False,
) -> None:
    """Take a tour in a temporary store.

    Notes come in, a dream damages them, you see what it did and undo it without losing later
    work, a rule stops an agent's command, and a second machine finds the result. Your own memory
    is not touched, and no model or network is used.

        gitmem demo
    """
    with ExitStack() as cleanup:
        if keep:
            root = Path(tempfile.mkdtemp(prefix="gitmem-demo-"))
        else:
            root = Path(cleanup.enter_context(disk.scratch("gitmem-demo-")))
        tour = _Tour(root, silent=call.json)
        _story(tour)
    ending = f"The tour's files are in {root}." if keep else "The temporary store is gone."
    closing = f"{ending} To start on your own notes, run this in a project: gitmem setup"
    call.answer(tour.steps, [Line(), Line(("bold", closing), hang=1)])


def _story(tour: "_Tour") -> None:
    with tour.on("laptop"):
        tour.say("Bring in the notes you already have.")
        tour.run("import", "notes")

        tour.say("Overnight, a dream tidies them. Its plan is not all good.")
        tour.run("dream", "--plan", "plan.json", "--force", whole=False)

        tour.say("Work goes on before anyone notices.")
        tour.run("add", "Staging deploys need the VPN.", "--type", "rule")
        postgres = short_id(Memory().search("Postgres")[0].id)
        tour.run("edit", postgres, "--text", "Tests need Postgres 17 on port 5433.")

        tour.say("A rule has gone missing. What happened?")
        tour.run("search", "migrations")
        tour.run("review")
        tour.run("diff", "dream")

        tour.say("Undo the dream. The work done since then stays.")
        tour.run("rollback", "dream")

        tour.say("Make a rule hold: give it a gate, which stops the call that would break it.")
        tour.run("add", "Never run `git push --force`: it once cost us a day.", "--type", "rule")
        tour.run("install", "claude-code", whole=False)
        tour.run("enforce", short_id(Memory().search("force")[0].id), "--yes")
        tour.call("git commit -m 'Explain why git push --force is banned'")
        tour.call("cd web && git push -f origin main")

        tour.say("Send memory to a git remote; here, a folder.")
        tour.run("remote", "add", "../../remote.git", "--all")
        tour.run("sync")

    with tour.on("desktop"):
        tour.say("Another machine, another clone of the project: the same memory and history.")
        tour.run("remote", "add", "../../remote.git", "--all")
        tour.run("sync")
        tour.run("search", "staging")
        tour.call("git push --force")
        tour.run("enforce")
        tour.run("log")


class _Tour:
    def __init__(self, root: Path, *, silent: bool) -> None:
        self.root = root
        self.silent = silent
        self.steps: list[dict[str, str]] = []
        self._chapter = 0
        _empty_repository(root / "remote.git", "[core]\n\tbare = true\n")
        for machine in ("laptop", "desktop"):
            _empty_repository(root / machine / "api" / ".git", _ORIGIN)
        shutil.copytree(_fixtures(), root / "laptop" / "api", dirs_exist_ok=True)

    @contextmanager
    def on(self, machine: str) -> Iterator[None]:
        before = dict(os.environ)
        store = str(self.root / machine / "store")
        os.environ.update(GITMEM_HOME=store, GITMEM_MACHINE=machine, GITMEM_PAGER="")
        # The person's own clients and conversations are no part of the tour.
        os.environ.update(dict.fromkeys(_HOMES, str(self.root / machine)))
        try:
            with chdir(self.root / machine / "api"):
                yield
        finally:
            os.environ.clear()
            os.environ.update(before)

    def say(self, text: str) -> None:
        self._chapter += 1
        if not self.silent:
            heading = Line(("bold", f"# {self._chapter}. {text}"), hang=5)
            terminal.show([Line(), heading] if self._chapter > 1 else [heading])

    def run(self, *argv: str, whole: bool = True) -> None:
        """Run a command as a person would type it. Unless `whole`, only its first line prints."""
        machine, command = os.environ["GITMEM_MACHINE"], shlex.join(["gitmem", *argv])
        captured = io.StringIO()
        with ExitStack() as capture:
            if not self.silent:
                terminal.show([Line(), Line(("green", f"{machine}$ "), ("bold", command))])
            if self.silent or not whole:
                capture.enter_context(redirect_stdout(captured))
            code = run(list(argv))
        if code:
            raise GitmemError(f"the tour stopped at `{command}`")
        if not self.silent and not whole:
            terminal.show([Line(captured.getvalue().partition("\n")[0])])
        self.steps.append({"machine": machine, "command": command, "output": captured.getvalue()})

    def call(self, command: str) -> None:
        """Ask the real hook about a command, as Claude Code does. The command is never run."""
        given = {"session_id": "tour", "cwd": os.getcwd(), "tool_name": "Bash"}
        payload = json.dumps(given | {"tool_input": {"command": command}})
        hook = [sys.executable, "-P", "-m", "gitmem", "hook", "PreToolUse"]
        printed = subprocess.run(hook, input=payload.encode(), capture_output=True, check=False)
        answer = json.loads(printed.stdout or "{}").get("hookSpecificOutput", {})
        said = answer.get("permissionDecisionReason", "It is let through.")
        if not self.silent:
            prompt = Line(("green", "The agent wants to run: "), ("bold", command))
            terminal.show([Line(), prompt, *map(Line, said.split("\n"))])
        step = {"command": "gitmem hook PreToolUse", "output": said}
        self.steps.append({"machine": os.environ["GITMEM_MACHINE"], **step})


def _fixtures() -> Path:
    """The notes and the plan: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    shipped = package / "_demo_notes"
    return shipped if shipped.is_dir() else package.parent / "fixtures" / "demo"


def _empty_repository(git_dir: Path, config: str) -> None:
    """What `git init` makes, so that the tour runs where git is not installed."""
    for folder in ("objects/pack", "refs/heads"):
        (git_dir / folder).mkdir(parents=True)
    (git_dir / "HEAD").write_bytes(b"ref: refs/heads/main\n")
    (git_dir / "config").write_bytes(config.encode())
