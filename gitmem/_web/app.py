"""The routes, and the one thread on which all of them use the store."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from starlette.applications import Starlette
from starlette.convertors import StringConvertor, register_url_convertor
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gitmem import Memory
from gitmem._browse.browser import Browser
from gitmem._web import actions, pages, rendering
from gitmem._web.jobs import Jobs
from gitmem._web.replies import explained, refusal
from gitmem.errors import Ambiguous, GitmemError, InvalidInput, NotFound

_LARGEST_BODY = 1024 * 1024
_STATUS: dict[type[Exception], int] = {NotFound: 404, InvalidInput: 400, Ambiguous: 400}
_VIEWS = {
    "/": pages.overview,
    "/search": pages.search,
    "/usage": pages.usage,
    "/run/{run}": pages.run,
    "/{scope:scope}": pages.memory,
    "/{scope:scope}/search": pages.search,
    "/{scope:scope}/timeline": pages.timeline,
    "/{scope:scope}/selection": pages.selection,
    "/{scope:scope}/review": pages.inbox,
    "/{scope:scope}/gates": pages.gates,
    "/{scope:scope}/gate/{id}": pages.gate,
    "/{scope:scope}/sessions": pages.sessions,
    "/{scope:scope}/revision/{rev}": pages.revision,
    "/{scope:scope}/entry/{id}": pages.life,
}


class _ScopeInPath(StringConvertor):
    regex = "global|(?:project|session|team)/[^/]+"

    def convert(self, value: str) -> str:
        return value.replace("/", ":")


register_url_convertor("scope", _ScopeInPath())


def application(memory: Memory) -> Starlette:
    browser = Browser(memory)
    jobs = Jobs(browser)
    # The store's caches are not thread-safe. What takes long is a job, in a process of its own.
    store = ThreadPoolExecutor(1, "store")
    store.submit(rendering.prepare)
    store.submit(_read_ahead, store, browser.prepare())

    def viewing(view: pages.View) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            return await asyncio.wrap_future(store.submit(_show, view, browser, request))

        return endpoint

    async def act(request: Request) -> Response:
        try:
            scope = request.path_params.get("scope") or browser.here
            call = actions.Call(browser, jobs, scope, await _body(request))
            work = store.submit(actions.perform, request.path_params["action"], call)
            return _json(asdict(await asyncio.wrap_future(work)))
        except Exception as error:
            return _refusal(error)

    def pulse(request: Request) -> Response:
        try:
            # Jobs first: once one reads as ended, the token has its changes.
            states, scope = jobs.states(), request.query_params.get("scope")
            token, edited = browser.token(scope), browser.edited(scope)
            return _json({"jobs": states, "token": token, "edited": edited})
        except Exception as error:
            return _refusal(error)

    return Starlette(
        routes=[
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
            Route("/pulse", pulse),
            Route("/do/{action}", act, methods=["POST"]),
            Route("/{scope:scope}/do/{action}", act, methods=["POST"]),
            *(Route(path, viewing(view)) for path, view in _VIEWS.items()),
            Route("/{rest:path}", viewing(pages.nowhere)),
        ]
    )


def _read_ahead(store: ThreadPoolExecutor, steps: Iterator[None]) -> None:
    """One step, and then to the back of the queue. A page will tell of whatever goes wrong."""
    with suppress(StopIteration, GitmemError):
        next(steps)
        store.submit(_read_ahead, store, steps)


def _show(view: pages.View, browser: Browser, request: Request) -> Response:
    def visit() -> pages.Visit:
        listing = request.headers.get("gitmem-listing")
        return pages.Visit(browser, request.path_params, request.query_params, listing)

    try:
        return browser.looking(lambda: view(visit()))
    except Exception as error:
        problem, status = _explained(error)
    try:
        return pages.problem(visit(), problem, status)
    except (GitmemError, OSError):
        return rendering.page("locked", status, problem=problem)


async def _body(request: Request) -> dict[str, object]:
    data = b""
    async for chunk in request.stream():
        data += chunk
        if len(data) > _LARGEST_BODY:
            raise InvalidInput("the request is larger than the limit of 1 MB", "send less at once")
    with suppress(ValueError, RecursionError):
        if isinstance(body := json.loads(data), dict):
            return body
    raise InvalidInput("the request is not a JSON object", "reload the page")


def _json(value: object, status: int = 200) -> Response:
    # Escaped to ASCII, since an error may quote half of a surrogate pair.
    return Response(json.dumps(value), status, media_type=JSONResponse.media_type)


def _refusal(error: Exception) -> Response:
    problem, status = _explained(error)
    return _json(asdict(refusal(problem.message, problem.hint)), status)


def _explained(error: Exception) -> tuple[GitmemError, int]:
    expected = isinstance(error, GitmemError | OSError)
    return explained(error), _STATUS.get(type(error), 409 if expected else 500)
