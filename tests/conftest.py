"""Scratch machines, each with its own home, store, name and project folder.

No test touches the real home: every test starts in an empty one.
"""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shutil import which
from unittest import mock

import pytest
from hypothesis import is_hypothesis_test, settings

import gitmem
from tests import releases
from tests.model_api import ModelApi
from tests.web import story

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
# A background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

INHERITED = ("GIT_", "GITMEM_", "XDG_", "ANTHROPIC_", "CLAUDE", "CODEX_", "OPENAI_", "SSH_")
INHERITED += ("COPILOT_", "GEMINI_")
TERMINAL = ("NO_COLOR", "COLUMNS", "LINES", "PAGER", "LESS", "EDITOR", "VISUAL")
MARKERS_OF_FIXTURES = {
    "client_programs": "client",
    "chromium": "browser",
    "serve": "server",
    "told": "server",
    "sshd": "server",
    "http": "server",
    "models": "server",
    "release": "client",
    "hook": "simulation",
}


def pytest_addoption(parser):
    parser.addoption(
        "--quick",
        action="store_true",
        help="leave out real clients, browsers, servers and simulations",
    )


@pytest.hookimpl(tryfirst=True)  # before `-m` looks at the markers
def pytest_collection_modifyitems(config, items):
    for item in items:
        for fixture, marker in MARKERS_OF_FIXTURES.items():
            if fixture in item.fixturenames:
                item.add_marker(marker)
        if is_hypothesis_test(getattr(item, "obj", None)):
            item.add_marker("simulation")
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if _is_slow(item)])
        items[:] = [item for item in items if not _is_slow(item)]


def _is_slow(item):
    return any(map(item.get_closest_marker, ("client", "browser", "server", "simulation")))


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str


class Machine:
    """`home` is $HOME, `store` is $GITMEM_HOME, and commands run in `project`."""

    def __init__(self, root, name):
        self.name = name
        self.home = root / name
        self.store = self.home / ".gitmem"
        self.project = self.home / "api"
        self.project.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "GITMEM_HOME": str(self.store),
            "GITMEM_MACHINE": name,
        }

    def memory(self, scope="project", **options):
        """A `Memory` on this machine's store; the default scope is its project."""
        if scope in ("project", "team"):
            options.setdefault("project", self.project)
        return gitmem.Memory(scope, **{"home": self.store, "machine": self.name, **options})

    @contextmanager
    def active(self, cwd=None, env=None):
        """Give this process the machine's environment and working directory."""
        with mock.patch.dict(os.environ, {**self.env, **(env or {})}), chdir(cwd or self.project):
            yield self

    def run(self, *args, stdin=b"", cwd=None, env=None, code=0):
        """Run the command line in this process. It must exit with `code`, unless that is None."""
        from gitmem._cli.main import run

        streams = {
            name: io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="\n")
            for name, data in (("stdin", _bytes(stdin)), ("stdout", b""), ("stderr", b""))
        }
        env = {"GITMEM_DEBUG": "1", **(env or {})}  # a bug fails the test with its traceback
        with self.active(cwd, env), mock.patch.multiple(sys, **streams):
            status = run([str(arg) for arg in args])
        out, err = (streams[name].detach().getvalue() for name in ("stdout", "stderr"))
        return _checked(args, status, out, err, code)

    def json(self, *args, **options):
        """Run a command with --json, and return the value that it printed."""
        return json.loads(self.run(*args, "--json", **options).out)

    def start(self, *args, cwd=None, env=None, **options):
        """Start a real process with piped streams, and return its `Popen`."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [sys.executable, "-m", "gitmem", *map(str, args)],
            cwd=cwd or self.project,
            env={**os.environ, **self.env, **(env or {})},
            **{**pipes, **options},
        )

    def spawn(self, *args, stdin=b"", code=0, **options):
        """Like `run`, as a real process."""
        process = self.start(*args, **options)
        out, err = process.communicate(_bytes(stdin))
        return _checked(args, process.returncode, out, err, code)

    def git(self, *args, cwd=None):
        """Run plain git, by default in the project folder, and return its output."""
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(
            ["git", *identity, *map(str, args)],
            cwd=cwd or self.project,
            env={**os.environ, **self.env},
            encoding="utf-8",
        )


def _bytes(data):
    return data.encode() if isinstance(data, str) else data


def _checked(args, status, out, err, code):
    result = Result(status, *((data or b"").decode("utf-8", "replace") for data in (out, err)))
    assert code in (None, status), f"gitmem {args} exited {status}\n{result.out}{result.err}"
    return result


@pytest.fixture(autouse=True)
def _empty_home(tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if name.startswith(INHERITED) or name in TERMINAL:
            monkeypatch.delenv(name)
    home = str(tmp_path_factory.mktemp("home"))
    monkeypatch.setenv("HOME", home)
    monkeypatch.setenv("USERPROFILE", home)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # The `auto` backend must not find the developer's own `claude` or `codex`.
    folders = os.environ["PATH"].split(os.pathsep)
    agents = {f for f in folders if which("claude", path=f) or which("codex", path=f)}
    harmless = (f for f in folders if f not in agents or which("git", path=f))
    monkeypatch.setenv("PATH", os.pathsep.join(harmless))


@pytest.fixture
def api(monkeypatch):
    """A model API on loopback, which the `auto` backend then picks."""
    with ModelApi() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def client_programs():
    """The folder of the real agent clients' programs."""
    folder = Path(sys.prefix, "clients", "node_modules", ".bin")
    if not folder.is_dir():
        pytest.skip("the agent clients are not installed: python3 dev.py clients")
    return folder


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """`release(REVISION)` is the `env` under which `spawn` runs that release instead."""

    @cache
    def env_of(revision):
        try:
            source = releases.source_of(revision, tmp_path_factory.mktemp(revision))
        except releases.Absent as absent:
            pytest.skip(str(absent))
        env = {"PYTHONPATH": str(source)}
        probe = [sys.executable, "-P", "-c", "import gitmem; print(gitmem.__file__)"]
        assert subprocess.check_output(probe, env=os.environ | env).startswith(bytes(source))
        return env

    return env_of


@pytest.fixture
def machines(tmp_path):
    """`machines("desktop")` is the machine of that name, made on first use."""
    made = {}

    def get(name):
        if name not in made:
            made[name] = Machine(tmp_path, name)
        return made[name]

    return get


@pytest.fixture
def machine(machines):
    return machines("laptop")


@pytest.fixture
def memory(machine):
    return machine.memory()


@pytest.fixture
def team(machines, tmp_path):
    """Two people who have joined one team. Its remote is the first one's `remote`."""
    first, second = machines("first"), machines("second")
    first.remote = tmp_path / "team.git"
    first.git("init", "-q", "--bare", first.remote)
    for machine in (first, second):
        story.checkout(machine)
        machine.run("team", "join", first.remote, "--yes")
    return first, second


@pytest.fixture
def accepted(team):
    """The id of a rule that the first wrote and the second accepted."""
    id = team[0].memory("team").add("Never run migrations against staging.", type="rule").id
    for machine in team:
        machine.run("sync")
    team[1].run("team", "accept", id)
    return id


@pytest.fixture
def third(team, accepted, machines):
    machine = machines("third")
    story.checkout(machine)
    machine.run("team", "join", team[0].remote, "--yes")
    return machine


@pytest.fixture
def unprivileged():
    """Options for `start` or `spawn` under which file modes bind, even if the tests run as root."""
    if os.geteuid():
        return {}

    def drop():
        import ctypes

        drop_from_bounding_set, override, read_and_search = 24, 1, 2
        for capability in (override, read_and_search):
            ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)

    probe = subprocess.run(["test", "-w", "/proc/self/status"], preexec_fn=drop, check=False)
    if probe.returncode == 0:
        pytest.skip("file modes do not bind here, and root may not give that up")
    return {"preexec_fn": drop}
