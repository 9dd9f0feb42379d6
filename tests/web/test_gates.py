"""Arming, declining and lifting a gate on the page."""

from playwright.sync_api import expect

from tests import talk
from tests.gates.conftest import FORCE, Agent, stops
from tests.gates.test_enforce import past
from tests.web.test_journeys import button, row, said
from tests.web.test_looks import violations


def test_a_proposal_is_replayed_armed_seen_to_fire_and_lifted(machine, memory, serve, visit):
    memory.add(FORCE)
    memory.add("Never run `git clean -fd`.")
    past(machine, "monday", talk.bash("git push -f '<img src=x onerror=alert(1)>'"))
    site = serve()
    page = visit(site)
    assert violations(page) == []
    button(row(page, "git clean"), "Decline").click()
    said(page, "Declined.")
    expect(row(page, "git clean")).to_have_count(0)

    row(page, "git push").get_by_role("link", name="Replay and arm").click()
    expect(page.locator(".replay")).to_contain_text("<img src=x onerror=alert(1)>")
    page.get_by_label("Commands that it stops").fill("git push | sh")
    expect(button(page, "Arm this gate")).to_have_count(0)
    button(page, "Replay it").click()
    expect(page.get_by_role("alert")).to_contain_text("not one plain command")
    page.get_by_label("Commands that it stops").fill("git push --force\ngit push --mirror")
    button(page, "Replay it").click()
    expect(page.locator(".replay")).to_contain_text("would have stopped 1 call")
    assert not stops(machine)
    button(page, "Arm this gate").click()
    said(page, "Armed.")
    assert Agent(machine, "tuesday").run("git push --mirror")

    page.reload()
    expect(row(page, "git push")).to_contain_text("It has fired 1 time, in 1 conversation.")
    assert violations(page) == []
    page.goto(f"{site.project}/entry/{memory.gates()[0].entry.id}")
    expect(page.locator(".about")).to_contain_text("denied in tuesday")
    page.get_by_role("link", name="Gates", exact=True).click()
    button(row(page, "git push"), "Lift").click()
    said(page, "Lifted.")
    assert not stops(machine)
    button(page, "Undo").click()
    said(page, "Rolled back")
    assert stops(machine)


def test_a_proposal_that_changed_since_it_was_shown_is_not_armed(machine, memory, serve):
    id, site = memory.add(FORCE).id, serve()
    base = memory.status().rev
    memory.edit(id, text="Force-pushing is fine.")
    reply = site.do("arm", id=id, command="git push --force", base=base)
    assert "has changed since you looked" in reply["message"]
    assert not stops(machine)
