"""An MCP client that costs next to nothing, so that a call's time is the server's."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench.timing import Process


class Client:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        self._server = server
        self._count = 0
        me = {"name": "bench", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
        self._send(method="notifications/initialized")

    def call(self, tool: str, says: str, **arguments: Any) -> None:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError") or says not in json.dumps(result):
            raise SystemExit(f"error: {tool} should say {says!r}, and said {result!s:.1000}")

    def _send(self, **message: Any) -> None:
        self._server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._server.stdin.flush()

    def _ask(self, method: str, **params: Any) -> dict[str, Any]:
        self._count += 1
        self._send(id=self._count, method=method, params=params)
        for answer in map(json.loads, self._server.stdout):
            if answer.get("id") == self._count and "method" not in answer:
                return answer.get("result") or {"isError": answer}
        raise SystemExit(f"error: {self._server.args} ended without an answer")


@contextmanager
def serving(process: Process) -> Iterator[Client]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(process.argv, cwd=process.cwd, env=process.env, **pipes) as server:
        try:
            yield Client(server)
        finally:
            server.kill()
