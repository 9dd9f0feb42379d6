"""Listening on loopback, and serving the page until the process is stopped."""

from __future__ import annotations

import errno
import socket
import threading
import webbrowser
from contextlib import suppress

from gitmem import Memory
from gitmem._web import links
from gitmem._web.gate import Gate, Keys
from gitmem.errors import GitmemError, InvalidInput

USUAL_PORT = 7468


class Server:
    """Once made it accepts connections, so `url` can be given out before `serve` is called."""

    def __init__(self, memory: Memory, port: int | None, *, at_scope: bool) -> None:
        self._memory = memory
        self._socket = _listen(port)
        self._keys = Keys()
        self.port: int = self._socket.getsockname()[1]
        path = links.of(memory.scope) if at_scope else "/"
        self._address = f"http://127.0.0.1:{self.port}{path}"
        self.url = f"{self._address}?token={self._keys.token}"

    def open_browser(self) -> None:
        # Other users can read a browser's command line, so the key in it works only once.
        url = f"{self._address}?token={self._keys.single_use()}"

        def open_it() -> None:
            with suppress(webbrowser.Error):
                webbrowser.open(url)

        # A browser that runs in the terminal does not return until it is closed.
        threading.Thread(target=open_it, daemon=True).start()

    def serve(self) -> None:
        import uvicorn

        from gitmem._web.app import application

        config = uvicorn.Config(
            Gate(application(self._memory), self._keys, self.port),
            http="h11",
            ws="none",
            loop="asyncio",
            lifespan="off",
            workers=1,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=15,
        )
        with self._socket, suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([self._socket])


def _listen(port: int | None) -> socket.socket:
    if port is not None and port > 65535:
        raise InvalidInput(f"{port} is not a port", "give a number up to 65535, or 0 for any")
    # The same port each time keeps bookmarks working.
    for each in (USUAL_PORT, 0) if port is None else (port,):
        try:
            listener = socket.create_server(("127.0.0.1", each))
        except OSError as error:
            taken = error.errno == errno.EADDRINUSE
            cause = "it is in use" if taken else (error.strerror or str(error)).partition(" (")[0]
        else:
            # Without this, each reply's body waits 40 ms for its headers to be acknowledged.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise GitmemError(
        f"the page cannot use port {each}: {cause}", "choose another, or leave --port out"
    )
