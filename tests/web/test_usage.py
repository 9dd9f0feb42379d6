"""The Usage view, and where the page's empty states lead."""

import re
import time
from datetime import date, timedelta

from playwright.sync_api import expect

from gitmem._home import given
from gitmem._home.home import Home
from gitmem._web import usage_chart
from tests.health.test_usage import put
from tests.web.test_looks import violations


def test_the_view_has_a_chart_and_the_tables_for_a_period(machine, memory, serve, visit):
    rule = memory.add("Never force-push to `main`.", type="rule").id
    memory.add("The old importer lives in `legacy/`.")
    model = {"backend": "openai", "model": "<b>" + "long" * 20}
    put(machine, 2, run="a", writer="learn", tokens=[1_200_000, 4000], **model)
    put(machine, 20, run="b", writer="dream", tokens=[9000, 500], dry_run=True, **model)
    put(machine, 2, given={"reminder": 150, "prompt": 600})
    with given.changing(Home(machine.store), "s1") as record:
        now = int(time.time())
        record.fired.append(given.Fired(memory.scope, rule, now, "denied", "git push -f"))
    site = serve()
    page = visit(site, viewport={"width": 360, "height": 800})
    page.get_by_role("button", name="Scopes").click()
    page.get_by_role("link", name="Usage").click()

    expect(page.get_by_role("heading", name="1,213,750 tokens")).to_be_visible()
    expect(page.locator(".stack title").last).to_contain_text(
        "250 given to agents (estimate), 1,204,000 learn"
    )
    expect(page.get_by_role("row", name="dream <b>long")).to_contain_text("9,000")
    expect(page.get_by_role("row", name="recall for a prompt")).to_contain_text("200")
    expect(page.get_by_role("row", name="Never force-push")).to_contain_text("1")
    expect(page.locator(".entry")).to_contain_text("The old importer")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert violations(page) == []

    page.get_by_role("link", name="7 days").click()
    expect(page.get_by_role("heading", name="1,204,250 tokens")).to_be_visible()
    expect(page.get_by_role("row", name="dream")).to_have_count(0)
    wrong = site.get("/usage?since=soon")
    assert (wrong.status, "is not a time" in wrong.text) == (400, True)


def test_a_long_period_has_a_bar_a_week_and_loses_no_day():
    last = date(2026, 12, 31)
    days = {last - timedelta(back): {"dream": 10, "doctor": 1} for back in range(366)}
    chart = usage_chart.draw(days, last - timedelta(365), last)
    assert (chart.unit, len(chart.bars), chart.total) == ("week", 53, 366 * 11)
    assert [series for series, _ in chart.legend] == ["dream", "other"]
    assert all(piece.y >= 0 for bar in chart.bars for piece in bar.pieces)


def test_empty_views_name_the_next_step_until_there_are_notes(machine, memory, serve):
    Home(machine.store).create()
    site = serve()

    def steps(path):
        return set(re.findall(r"<code>gitmem (setup|learn|import)", site.get(path).text))

    views = ("/", site.project, f"{site.project}/review")
    assert [steps(path) for path in views] == [{"setup", "learn", "import"}] * 3
    assert steps("/usage") == {"setup", "learn"}
    memory.add("Use pnpm.")
    assert [steps(path) for path in views] == [set()] * 3
    assert "<code>gitmem usage</code>, shows what dreams cost" in site.get(site.project).text
