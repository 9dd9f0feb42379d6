"""Accessibility by axe-core, in both themes, and the narrow layout."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(page.url, each["id"], each["nodes"][0]["html"]) for each in found]


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 360)])
def test_no_view_has_an_accessibility_violation_or_scrolls_sideways(told, visit, theme, width):
    page = visit(told, color_scheme=theme, viewport={"width": width, "height": 800})
    found = []
    for path in (*told.views, "/nowhere"):
        page.goto(path)
        found += violations(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    page.goto("/global")
    page.get_by_role("button", name="Add an entry").click()
    found += violations(page)
    page.get_by_role("button", name="Dream").click()
    assert found + violations(page) == []


def test_a_narrow_screen_has_a_menu_and_a_chosen_theme_lasts(told, visit):
    page = visit(told, color_scheme="light", viewport={"width": 360, "height": 800})
    expect(page.get_by_role("link", name="Global")).to_be_hidden()
    page.get_by_role("button", name="Scopes").click()
    page.get_by_role("button", name="light and dark").click()
    page.locator("#scopes").get_by_role("link", name="Global").click()
    expect(page.get_by_role("heading", name="Global")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 22)")
