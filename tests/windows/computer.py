"""A scratch computer on which gitmem runs as real processes, with neither pytest nor git's help."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pygit2

_INHERITED = ("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "LANG", "WINE")
_SECONDS = 300


class Computer:
    """Its home has a space and an accent in its name, and no program is on its PATH."""

    def __init__(self, root: Path, name: str) -> None:
        self.home = root / f"Zoë {name}"
        self.store = self.home / "store"
        self.project = self.home / "api"
        (self.home / "temp").mkdir(parents=True)
        checkout = pygit2.init_repository(self.project)
        checkout.remotes.create("origin", "https://example.com/shop/api.git")
        self.env = {key: value for key, value in os.environ.items() if key.startswith(_INHERITED)}
        self.env |= dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        self.env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.home / "temp"))
        self.env |= {"PATH": str(self.home / "bin"), "GITMEM_HOME": str(self.store)}
        self.env |= {"GITMEM_MACHINE": name, "GITMEM_DEBUG": "1"}

    def start(self, command, **options) -> subprocess.Popen:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            command, **{"cwd": self.project, "env": self.env, **pipes, **options}
        )

    def begin(self, *args, **options) -> subprocess.Popen:
        return self.start([sys.executable, "-P", "-m", "gitmem", *map(str, args)], **options)

    def run(self, *args, stdin=b"", code=0, **options) -> str:
        return finish(self.begin(*args, **options), stdin, code)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options))

    def add(self, text, *flags) -> str:
        return self.json("add", text, *flags)["id"]

    def texts(self, *flags, **options) -> set[str]:
        return {entry["text"] for entry in self.json("list", *flags, **options)}

    def folder(self, *flags) -> Path:
        return Path(self.run("path", *flags).strip())

    def settle(self) -> None:
        """Wait for the work that hooks have started."""
        deadline = time.monotonic() + _SECONDS
        while list(self.store.glob("state/chores/*.json")):
            assert time.monotonic() < deadline, "a background process never finished"
            time.sleep(0.1)

    def assert_healthy(self) -> None:
        checks = self.json("doctor", code=None)
        assert not [each for each in checks if each["status"] == "problem"], checks
        assert [each["status"] for each in checks if each["name"] == "hooks"] == ["ok"], checks

    @contextmanager
    def server(self, command: list[str]) -> Iterator["Server"]:
        with self.start(command, stderr=subprocess.DEVNULL) as process:
            watchdog = threading.Timer(_SECONDS, process.kill)
            watchdog.start()
            try:
                server = Server(process)
                server.greet()
                yield server
            finally:
                process.stdin.close()
                process.wait()
                watchdog.cancel()


class Server:
    """An MCP server, spoken to in plain JSON-RPC."""

    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process

    def greet(self) -> None:
        client = {"name": "story", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool: str, **arguments):
        result = self._ask("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])

    def _ask(self, method: str, **params):
        self._send(id=1, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def _send(self, **message) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


def finish(process: subprocess.Popen, stdin: bytes = b"", code: int | None = 0) -> str:
    """What it printed: its errors, if it is to fail."""
    try:
        out, err = (each.decode() for each in process.communicate(stdin, _SECONDS))
    finally:
        process.kill()
    assert code in (None, process.returncode), f"{process.args}: {process.returncode}\n{out}{err}"
    assert "Traceback" not in err, err
    return err if code else out


def holders(folder: Path, word: str) -> list[str]:
    """The files and git objects below a folder that hold a word."""
    wanted = word.lower().encode()
    files = [each for each in folder.rglob("*") if each.is_file()]
    found = [str(each) for each in files if wanted in each.read_bytes().lower()]
    for objects in folder.rglob("objects"):
        database = pygit2.Odb(str(objects))
        found += [f"{objects} {id}" for id in database if wanted in database.read(id)[1].lower()]
    return found
