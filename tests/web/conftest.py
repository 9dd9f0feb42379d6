"""A real `gitmem ui` process, and a real Chromium to visit it with."""

import http.client
import json
import shutil
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import pytest

from tests.conftest import Machine
from tests.web import story


class Site:
    def __init__(self, machine, process):
        self.machine, self.process = machine, process
        self.url = process.stdout.readline().decode().strip()
        assert self.url, process.stderr.read().decode()
        self.port = urlsplit(self.url).port
        self.base = f"http://127.0.0.1:{self.port}"
        self.project = "/" + machine.memory().scope.replace(":", "/")
        self.cookie = ""
        welcome = self.request("GET", self.url.removeprefix(self.base))
        self.cookie = welcome.getheader("set-cookie").partition(";")[0]

    def request(self, method, path, body=None, **headers):
        """As the page itself would send it, unless `headers` say otherwise; None leaves one out."""
        usual = {"cookie": self.cookie, "origin": self.base if method == "POST" else None}
        given = {
            name.replace("_", "-"): value for name, value in (usual | headers).items() if value
        }
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            data = body if body is None or isinstance(body, bytes) else json.dumps(body)
            connection.request(method, path, data, given)
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def do(self, action, **body):
        return json.loads(self.request("POST", f"{self.project}/do/{action}", body).text)


@contextmanager
def serving(machine, *args, **options):
    with machine.start("ui", "--port", "0", "--no-open", *args, **options) as process:
        try:
            yield Site(machine, process)
        finally:
            process.kill()


@pytest.fixture
def serve(machine):
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(serving(machine, *args, **options))


@pytest.fixture
def notes(machine):
    return story.noted(machine)


@pytest.fixture(scope="session")
def told(tmp_path_factory):
    """The whole story, served once, for the tests that change nothing. `views` has every view."""
    root = tmp_path_factory.mktemp("story")
    laptop, desktop = Machine(root, "laptop"), Machine(root, "desktop")
    with laptop.active():
        bad, held = story.tell(laptop, desktop)
    with serving(laptop) as site:
        project, merged = site.project, story.id_of(laptop.memory(), "are flaky")
        site.views = [
            *("/", "/global", "/session/7c1e40b2", f"/run/{held.run}", "/search?q=staging"),
            "/usage",
            *(project + rest for rest in ("", "?at=dream~1", "/timeline", "/review", "/sessions")),
            *(f"{project}/revision/{bad.rev}", f"{project}/entry/{merged}"),
            *(f"{project}/gates", f"{project}/gate/{merged}?command=make+deploy"),
        ]
        yield site


# Playwright runs an event loop in this thread for as long as it is open, and other tests need it.
@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(chromium):
    """Opens a site's link. A script error, a policy violation or a foreign request fails."""
    contexts, faults = [], []

    def open_it(site, path=None, **options):
        def on_request(route):
            faults.append(route.request.url)
            route.abort()

        contexts.append(context := chromium.new_context(base_url=site.base, **options))
        context.route(lambda url: not url.startswith(site.base + "/"), on_request)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(site.url.replace("/?", f"{path}?") if path else site.url)
        return page

    yield open_it
    for context in contexts:
        context.close()
    assert not faults
