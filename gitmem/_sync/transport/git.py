"""Fetch and push through the user's `git`, so that their keys, helpers and proxies apply."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO

from gitmem._home import processes, programs
from gitmem._home.console import is_terminal
from gitmem._projects.ssh import Ssh
from gitmem._store import git_program
from gitmem._store.message import one_line
from gitmem._sync.transport import faults
from gitmem._sync.transport.address import Address

_SETTINGS = (
    # A pack appears whole or not at all. Loose objects from a cut fetch would pass for history.
    "fetch.unpackLimit=1",
    # One odd path must not stop every scope. Paths are judged when a commit is read.
    "fetch.fsckObjects=false",
    "maintenance.auto=false",
    "fetch.writeCommitGraph=false",
    "push.negotiate=false",
)
_NO_PROMPTS = {
    # Empty, it also keeps git from core.askPass. An editor sets it to a dialog of its own.
    "GIT_ASKPASS": "",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
}
_PROGRESS = re.compile(rb"(?:Receiving|Writing|Compressing) objects: +\d+%[^\r\n]*(?=[\r\n])")
_VERDICT = re.compile(r"^(.)\t[^\t:]*:([^\t]+)\t(.*)$", re.MULTILINE)
_SECONDS_TO_TYPE = 300


class GitTransport:
    def __init__(
        self,
        git_dir: str,
        address: Address,
        timeout: float,
        progress: Callable[[str], object],
        ssh: Ssh | None,
    ) -> None:
        self._ssh = ssh
        self._git_dir = git_dir
        self._address = address
        self._timeout = timeout
        self._progress = progress

    def fetch(self, refspecs: Sequence[str]) -> None:
        code, _, said = self._run("fetch", ["--prune", "--no-tags"], refspecs)
        if code:
            raise faults.explain(self._address, said, pushing=False)

    def push(
        self, refspecs: Sequence[str], leases: Mapping[str, str]
    ) -> tuple[dict[str, str], str]:
        """The reason for each ref that was turned down, and all that the remote said."""
        flags = ["--porcelain", "--no-verify", "--no-signed", "--no-follow-tags"]
        flags += [f"--force-with-lease={ref}:{commit}" for ref, commit in leases.items()]
        code, out, said = self._run("push", flags, refspecs)
        refused = {ref: why for flag, ref, why in _VERDICT.findall(out) if flag == "!"}
        if code and (not refused or any("remote failure" in why for why in refused.values())):
            raise faults.explain(self._address, said, pushing=True)
        return refused, said

    def _run(self, verb: str, flags: list[str], refspecs: Sequence[str]) -> tuple[int, str, str]:
        attended = is_terminal(0) and is_terminal(2)
        environment = git_program.environment() | ({} if attended else _NO_PROMPTS)
        command = [programs.require("git"), f"--git-dir={self._git_dir}"]
        settings = [*_SETTINGS] if attended else [*_SETTINGS, "credential.interactive=false"]
        if self._ssh:
            settings += map("=".join, self._ssh.settings.items())
        command += [word for setting in settings for word in ("-c", setting)]
        command += [verb, "--progress", "--recurse-submodules=no", *flags]
        with tempfile.TemporaryFile(dir=self._git_dir) as out:
            # In a session of its own, ssh has no terminal to ask on, whatever its configuration.
            process = subprocess.Popen(
                [*command, "--", self._address.url, *refspecs],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=subprocess.PIPE,
                cwd=self._ssh.root if self._ssh else None,
                env=environment,
                start_new_session=not attended,
                umask=0o077 if verb == "fetch" else -1,
            )
            try:
                said = self._watch(process, max(self._timeout, attended * _SECONDS_TO_TYPE))
            finally:
                _end(process, group=not attended)
            out.seek(0)
            return process.returncode, out.read().decode("utf-8", "replace"), said

    def _watch(self, process: subprocess.Popen[bytes], timeout: float) -> str:
        """Wait for as long as git shows signs of life, and return what it said."""
        chunks: list[bytes] = []
        reader = threading.Thread(target=_drain, args=(process.stderr, chunks), daemon=True)
        reader.start()
        heard, heard_at = 0, time.monotonic()
        # An ssh connection that is kept for sharing holds the pipe open after git has ended.
        while _outlasts(reader, 0.25) and process.poll() is None:
            if len(chunks) > heard:
                heard, heard_at = len(chunks), time.monotonic()
                if steps := _PROGRESS.findall(b"".join(chunks[-4:])):
                    self._progress(one_line(steps[-1].decode("ascii", "replace"), 70))
            elif time.monotonic() - heard_at > timeout:
                return f"timed out after {timeout:g} s of silence"
        reader.join(0.25)
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout)
        return b"".join(chunks)[-20_000:].decode("utf-8", "replace")


def _outlasts(thread: threading.Thread, seconds: float) -> bool:
    thread.join(seconds)
    return thread.is_alive()


def _drain(stream: IO[bytes], chunks: list[bytes]) -> None:
    with stream:
        while chunk := os.read(stream.fileno(), 65536):
            chunks.append(chunk)


def _end(process: subprocess.Popen[bytes], *, group: bool) -> None:
    if process.poll() is None:
        if group and sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
        processes.end_descendants(process.pid)
        process.terminate()
        process.wait()
