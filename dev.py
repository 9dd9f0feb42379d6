#!/usr/bin/env python3
"""One-word developer commands. Each first brings .venv in line with requirements.lock.

python3 dev.py demo     run the tour in a temporary store
python3 dev.py test     run the tests; --quick leaves out slow ones; other arguments go to pytest
python3 dev.py lint     check style, types, import direction and generated docs
python3 dev.py clients  install five agent clients from npm, for the tests that drive them
python3 dev.py models   download the models for search by meaning, for the tests that run them
python3 dev.py ollama   install Ollama and a tiny model, for the test that runs the writers on them
python3 dev.py wine     run a story, or the scenes named, under Windows Python; installs Wine
python3 dev.py wheels   check that each platform in docs/platforms.md has the wheels that it claims
python3 dev.py docs     regenerate docs/commands.md and docs/python.md
python3 dev.py lock     regenerate requirements.lock; further arguments go to uv
python3 dev.py bench    run the benchmarks, or those named; --record updates docs/measurements.md
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
LOCK = ROOT / "requirements.lock"
GENERATED = {"docs/commands.md": "reference", "docs/python.md": "python_reference"}
"""Each page, and the module of gitmem._cli that writes it."""
IN_MEMORY = Path("/dev/shm")
CLIENTS = [
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.3",
    "@github/copilot@1.0.102",
    "opencode-ai@1.19.5",
    "@google/gemini-cli@0.72.0",
]


def tool(name: str, environment: Path = VENV) -> Path:
    if os.name == "nt":
        return environment / "Scripts" / f"{name}.exe"
    return environment / "bin" / name


def run(*command: object) -> None:
    if code := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(code)


def prepare() -> None:
    """Create or refresh .venv, unless it was made from these very files in this very folder."""
    inputs = LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    wanted = hashlib.sha256(inputs).hexdigest()
    stamp = VENV / "installed-from"
    if tool("python").exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing the locked dependencies into .venv ...", file=sys.stderr)
    if not (tool("python").exists() and tool("pip").exists()):
        venv.create(VENV, with_pip=True, clear=True, symlinks=os.name != "nt")
    install = [tool("python"), "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    run(*install, "--no-deps", "-r", LOCK)
    run(*install, "--no-deps", "--no-build-isolation", "-e", ROOT)
    stamp.write_text(wanted)


def generated(page: str) -> bytes:
    module = f"gitmem._cli.{GENERATED[page]}"
    return subprocess.check_output([tool("python"), "-m", module], cwd=ROOT)


def demo(*args: str) -> None:
    run(tool("python"), "-m", "gitmem", "demo", *args)


def has_room_in_memory() -> bool:
    if not IN_MEMORY.is_dir():
        return False
    disk = os.statvfs(IN_MEMORY)
    return disk.f_bavail * disk.f_frsize > 2 << 30 and not disk.f_flag & os.ST_NOEXEC


def test(*args: str) -> None:
    # Every commit is flushed to disk, which takes a fifth of the quick tests' time.
    if "--quick" in args and has_room_in_memory():
        os.environ.setdefault("TMPDIR", str(IN_MEMORY))
    run(tool("python"), "-m", "pytest", "-q", "-n", "auto", *args)


def lint() -> None:
    run(tool("ruff"), "check", ".")
    run(tool("ruff"), "format", "--check", ".")
    run(tool("mypy"))
    run(tool("lint-imports"), "--no-cache")
    for page in GENERATED:
        if (ROOT / page).read_bytes().replace(b"\r\n", b"\n") != generated(page):
            sys.exit(f"error: {page} differs from the docstrings\nhint: python3 dev.py docs")


def clients() -> None:
    if not (npm := shutil.which("npm")):
        sys.exit("error: npm is not on the PATH\nhint: install Node.js")
    run(npm, "install", "--prefix", VENV / "clients", "--silent", "--no-audit", *CLIENTS)


def models() -> None:
    os.environ["GITMEM_HOME"] = str(VENV / "semantic")
    run(tool("python"), "-m", "gitmem", "semantic", "setup")


def ollama() -> None:
    run(tool("python"), "-m", "tests.local_model")


def wine(*args: str) -> None:
    run(tool("python"), "-m", "tests.windows.wine", *args)


def wheels() -> None:
    run(tool("python"), "-m", "tests.wheels")


def docs() -> None:
    for page in GENERATED:
        (ROOT / page).write_bytes(generated(page))


def lock(*args: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        uv = shutil.which("uv")
        if uv is None:
            venv.create(scratch, with_pip=True)
            run(tool("python", Path(scratch)), "-m", "pip", "install", "-q", "uv")
            uv = tool("uv", Path(scratch))
        run(
            *(uv, "pip", "compile", "pyproject.toml", "--extra", "dev", "--universal", "--quiet"),
            *("--python-version", "3.11", "--custom-compile-command", "python3 dev.py lock"),
            *("--output-file", LOCK.name, *args),
        )


def bench(*args: str) -> None:
    run(tool("python"), "-m", "bench", *args)


def main() -> None:
    without_arguments = (lint, clients, models, ollama, wheels, docs)
    tasks = {task.__name__: task for task in (demo, test, wine, lock, bench, *without_arguments)}
    name, *args = sys.argv[1:] or [""]
    if name not in tasks or (args and tasks[name] in without_arguments):
        print(__doc__, file=sys.stderr)
        sys.exit(0 if name in ("-h", "--help") else 2)
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before anything checks
        sys.exit("error: gitmem needs Python 3.11 or later\nhint: run dev.py with a newer Python")
    if name != "lock":
        prepare()
    tasks[name](*args)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
