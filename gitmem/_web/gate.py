"""Who may reach the page, and what a browser may do with it. Every request passes through here."""

from __future__ import annotations

import re
import secrets
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that a tunnel works: it is the name that another site's DNS could not supply.
_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
}


class Keys:
    """This launch's secrets: those in a link, and the one in the cookie that a link earns."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.cookie = secrets.token_urlsafe(24)
        self._once: str | None = None

    def single_use(self) -> str:
        self._once = secrets.token_urlsafe(24)
        return self._once

    def admit(self, token: str) -> bool:
        if self._once and _same(token, self._once):
            self._once = None
            return True
        return _same(token, self.token)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode("utf-8", "replace"), secret.encode())


class Gate:
    def __init__(self, app: ASGIApp, keys: Keys, port: int) -> None:
        self._app = app
        self._keys = keys
        # Browsers share cookies between ports, and two pages may be open at once.
        self._cookie = f"gitmem-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from starlette.datastructures import MutableHeaders
        from starlette.requests import Request

        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # Memory must not outlive a purge in a browser's cache.
                headers["cache-control"] = "max-age=86400" if _is_asset(scope) else "no-store"
            await send(message)

        await (self._answer(Request(scope)) or self._app)(scope, receive, guarded)

    def _answer(self, request: Request) -> Response | None:
        """What to say instead of passing the request on."""
        from starlette.responses import PlainTextResponse, RedirectResponse

        from gitmem._web import rendering

        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        reads = request.method in ("GET", "HEAD")
        if not _HOST.fullmatch(host):
            return PlainTextResponse("gitmem answers only as 127.0.0.1 or localhost.", 421)
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        embedded = foreign and request.headers.get("sec-fetch-dest") != "document"
        if embedded or (origin != f"http://{host}" and (origin or not reads)):
            return PlainTextResponse("gitmem takes no requests from other sites.", 403)
        if reads and _is_asset(request.scope):
            return None
        known = _same(request.cookies.get(self._cookie, ""), self._keys.cookie)
        token = request.query_params.get("token")
        if reads and token is not None and (self._keys.admit(token) or known):
            rest = urlencode([(k, v) for k, v in request.query_params.items() if k != "token"])
            path = "/" + quote(request.scope["path"].lstrip("/"))
            response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
            response.set_cookie(self._cookie, self._keys.cookie, httponly=True, samesite="lax")
            return response
        return None if known else rendering.page("locked", 401)


def _is_asset(scope: Scope) -> bool:
    return bool(scope["path"].startswith("/static/"))
