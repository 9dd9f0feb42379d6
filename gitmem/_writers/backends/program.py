"""An agent's own program as a backend, for those with a subscription and no key."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress

from gitmem._home import processes, programs
from gitmem._writers.backends import (
    AGAIN,
    SLOWER,
    SMALLER,
    Backend,
    ModelError,
    Unavailable,
    credentials,
)

_SIGNED_OUT = (
    r"(?i)not logged in|/login|\b(?:log|sign)(?: ?in| back in) again|\b401\b|authenticat\w*"
    r"|token (?:has )?(?:expired|been revoked)|invalid api key"
)
_HINTS = {
    r"(?i)usage limit|rate limit|your limit|quota|credit|\b429\b": "wait for the limit to reset",
    r"(?i)too long|context window": SMALLER,
    r"(?i)selected model|model.{0,60}not (?:found|supported|exist)|\b404\b": (
        "set model.name to a model that your account has"
    ),
}


class Program(Backend):
    command = ""
    product = ""
    sign_in = ""

    def __init__(self, timeout: int) -> None:
        program = programs.find(self.command)
        if not program:
            raise Unavailable(
                f"there is no `{self.command}` command on the PATH",
                f"install {self.product}, or change the setting model.backend",
            )
        self._program = program
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None

    def run(
        self, words: list[str], text: str, folder: str, variables: Mapping[str, str] = {}
    ) -> tuple[str, str]:
        """Its output and its errors. An empty `folder` has no project's settings to pick up."""
        # Hooks that a policy keeps on still run, and gitmem's see this and do nothing.
        environment = {**os.environ, "GITMEM_WRITER": "1", **variables}
        environment.pop("CLAUDECODE", None)
        try:
            self._process = process = subprocess.Popen(
                [self._program, *words],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise Unavailable(
                f"`{self.command}` cannot be started: {error.strerror} ({self._program})",
                f"install {self.product} again, or change the setting model.backend",
            ) from error
        try:
            out, err = process.communicate(text.encode(), self._timeout)
        except subprocess.TimeoutExpired:
            self.close()
            late = f"`{self.command}` timed out after {self._timeout} seconds"
            raise ModelError(late, SLOWER) from None
        return out.decode("utf-8", "replace"), err.decode("utf-8", "replace")

    def secrets(self) -> Iterable[str]:
        """The credentials that its own settings name."""
        return ()

    def signed_out(self, sign: str) -> tuple[str, str]:
        """The cause and the cure, given the words that show that it is not signed in."""
        cause = f'`{self.command}` is not signed in, or its sign-in has expired ("{sign}")'
        return cause, self.sign_in

    def failure(self, said: str) -> ModelError:
        if sign := re.search(_SIGNED_OUT, said):
            # The rest may quote a key that only the program knows, such as one from a keychain.
            cause, cure = self.signed_out(sign[0])
            return Unavailable(cause, f"{cure}, or change the setting model.backend")
        said = credentials.redacted(said, self.secrets())
        hint = next((hint for words, hint in _HINTS.items() if re.search(words, said)), AGAIN)
        return ModelError(f"`{self.command}` failed: {said}", hint)

    def close(self) -> None:
        if (process := self._process) and process.poll() is None:
            # npm's launcher is only the parent of the real program.
            with suppress(OSError, AttributeError):
                os.killpg(process.pid, signal.SIGKILL)
            processes.end_descendants(process.pid)
            process.kill()
            process.wait()
