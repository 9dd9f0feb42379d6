"""The page lists the one inbox, holds still while it is read, and shows what agents get."""

import html
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.agents.conftest import Hooks
from tests.history.test_effects import GUIDE, save
from tests.history.test_selection import agent_of, dream
from tests.simulations.review import STEPS, Simulation
from tests.sync.servers import ssh_server
from tests.team.test_inbox import disagree, write
from tests.team.test_team import EVIL, RULE, sync, told
from tests.web import story
from tests.web.conftest import serving
from tests.web.test_journeys import button, edit, row, said, texts
from tests.web.test_looks import violations

ARRIVED = "More has arrived"


@pytest.fixture
def open_as(visit):
    """Opens a machine's page. `{project}` and `{team}` in the path stand for those scopes."""
    with ExitStack() as stack:

        def open_it(machine, path="/", **options):
            site = stack.enter_context(serving(machine))
            places = {"project": site.project, "team": site.project.replace("project", "team")}
            page = visit(site, **options)
            page.go = lambda path: page.goto(path.format(**places))
            page.go(path)
            return page

        yield open_it


@pytest.fixture
def sshd(tmp_path):
    (folder := tmp_path / "sshd").mkdir()
    with ssh_server(folder) as server:
        yield server


def test_a_sync_over_ssh_brings_a_change_while_the_list_is_open(machines, sshd, tmp_path, open_as):
    first, second = pair = machines("first"), machines("second")
    first.git("init", "-q", "--bare", tmp_path / "team.git")
    for machine in pair:
        story.checkout(machine)
        sshd.introduce(machine)
        machine.run("team", "join", f"memory:{tmp_path / 'team.git'}", "--yes")
    for text in (RULE, "Releases are tagged.", "Images are WebP."):
        write(pair, text)
    page, logins = open_as(second), sshd.logins()
    before = page.locator("#content").inner_html()

    first.memory("team").add(EVIL)
    first.run("sync")
    button(page, "Sync").click()
    said(page, ARRIVED)
    assert sshd.logins() > logins
    assert page.locator("#content").inner_html() == before

    button(row(page, "WebP"), "Accept").click()
    expect(row(page, "WebP")).to_have_count(0)
    expect(row(page, "skip-checks")).to_have_count(0)
    button(page, "Accept all").click()
    said(page, "Accepted: 2 added")
    assert RULE in told(second) and EVIL not in told(second)
    button(page, "Show it").click()
    expect(row(page, "skip-checks")).to_be_visible()
    expect(page.locator("#toasts")).not_to_contain_text(ARRIVED)


def test_a_row_that_is_rewritten_under_the_pointer_accepts_nothing(team, open_as):
    id = write(team, RULE)
    page = open_as(team[1])
    team[0].memory("team").edit(id, text=EVIL)
    sync(team)
    said(page, ARRIVED)

    button(row(page, RULE), "Accept").click()
    said(page, "it has changed again")
    button(page, "Accept all").click()
    said(page, "Nothing was accepted")
    assert EVIL not in told(team[1])


def test_a_restore_takes_out_nothing_that_was_not_on_the_page(machine, notes, open_as):
    first = notes.show().rev
    notes.add("Second.")
    page = open_as(machine, f"{{project}}?at={first}")
    agent_of(machine).add("Learned meanwhile.")
    said(page, "This has changed since it was shown")
    button(page, "Restore this state").click()
    button(page, "Go ahead").click()
    said(page, "nothing was restored")
    assert "Learned meanwhile." in texts(notes)

    button(page, "Show it").click()
    expect(page.locator(".lost")).to_contain_text("2 removed")
    button(page, "Restore this state").click()
    button(page, "Go ahead").click()
    said(page, "Restored: 2 removed")


def test_keeping_covers_neither_what_was_folded_nor_what_came_later(machine, memory, open_as):
    agent = agent_of(machine)
    for number in range(11):
        agent.add(f"Queue q{number} is idle.")
    page = open_as(machine)
    agent.add(RULE)
    said(page, ARRIVED)
    button(page, "Keep these").click()
    said(page, "but for what was folded")
    (left,) = memory.review(peek=True)
    assert (len(left.changes), left.changes[-1].after.text) == (4, RULE)

    button(page, "Undo").click()
    said(page, "new again")
    assert len(memory.review(peek=True)[0].changes) == 12
    page.go("/")
    page.get_by_role("link", name="Show them").click()
    expect(page.locator("[data-row]")).to_have_count(12)


def test_a_hit_its_entry_and_its_file_show_the_lead_in(machine, memory, open_as):
    save(memory, GUIDE)
    page = open_as(machine, "{project}/search?q=wipe")
    expect(row(page, "make wipe")).to_contain_text("Never run these:")
    row(page, "make wipe").get_by_role("link").click()
    expect(page.locator(".passage")).to_contain_text("Never run these:")
    expect(page.locator(".life")).to_contain_text("Never run these:")
    page.get_by_role("link", name="deploys.md › Deploys").click()
    expect(page.locator("[data-row]").first).to_contain_text(
        re.compile("Never run these:\\s+make wipe")
    )


def test_the_team_s_memory_and_the_project_show_what_agents_get(team, accepted, open_as):
    first, second = team
    dropped = write(team, "Always tag releases.")
    second.run("team", "accept", dropped)
    second.run("team", "reject", write(team, EVIL))
    first.memory("team").forget(dropped)
    first.memory("team").edit(accepted, text="Always migrate staging.")
    sync(team)

    page = open_as(second, "{team}")
    expect(row(page, "skip-checks")).to_contain_text("rejected by you")
    expect(row(page, "Always migrate")).to_contain_text("waits for you")
    expect(row(page, "Always migrate")).to_contain_text(f"Your agents get: {RULE}")
    expect(page.locator("#team")).to_contain_text(re.compile("still get these.*Always tag", re.S))
    assert violations(page) == []
    page.go("{team}/search?q=always")
    expect(row(page, "skip-checks")).to_contain_text("rejected by you")
    expect(row(page, "Always migrate")).to_contain_text("waits for you")

    page.go("{project}")
    expect(page.locator("#team .prose")).to_have_text([RULE, "Always tag releases."])
    for path in ("{project}/search?q=staging", "/search?q=staging"):
        page.go(path)
        expect(page.locator(".hit").first).to_have_text(RULE)


def test_review_has_the_team_s_changes_with_a_badge(team, open_as):
    write(team, RULE)
    story.held_dream(story.noted(team[1]))
    for path in ("{project}/review", "{team}/review", "/"):
        page = open_as(team[1], path)
        expect(page.locator(".group", has_text="Waiting for you")).to_contain_text(RULE)
        expect(page.get_by_label("1 change from the team")).to_have_count(2)
    expect(page.locator(".group h2")).to_have_text([g.title for g in team[1].memory().review()])
    assert violations(page) == []
    page.go("{project}/review")
    expect(page.locator("#tabs .badge.warn")).to_have_text("2")


def test_a_held_run_is_settled_in_the_inbox_and_that_is_undone(machine, notes, open_as):
    before = texts(notes)
    story.decline_gates(notes)
    story.held_dream(notes)
    page = open_as(machine)
    button(page, "Reject").click()
    expect(page.get_by_text("Nothing is new")).to_be_visible()
    button(page, "Undo").click()
    button(page, "Approve all").click()
    said(page, "Approved: 1 removed")
    expect(page.get_by_text("Nothing is new")).to_be_visible()
    button(page, "Undo").click()
    said(page, "Rolled back")
    assert texts(notes) == before


def test_the_author_is_named_and_a_conflict_is_one_decision(team, accepted, third, open_as):
    second, id = team[1], write(team, EVIL)
    third.run("sync")
    third.memory("team", on_warning=str).edit(id, pin=True)
    disagree(team, third, accepted)

    page = open_as(second)
    expect(page.locator("[data-row]")).to_have_count(2)
    expect(row(page, "skip-checks")).to_contain_text("on first")
    for day, name in (("Mondays", "first"), ("Fridays", "third")):
        expect(page.locator(".rival", has_text=day)).to_contain_text(f"on {name}")
    button(page.locator(".rival", has_text="Fridays"), "Keep this one").click()
    said(page, "Conflict settled")
    expect(page.locator("[data-row]")).to_have_count(1)
    assert told(second).count("Never run migrations") == told(second).count("Fridays") == 1


def test_a_published_entry_is_linked_to_and_can_be_withdrawn(team, open_as):
    first = team[0]
    id = first.memory().add(RULE).id
    page = open_as(first, f"{{project}}/entry/{id}")
    page.get_by_text("Share with the team").click()
    page.get_by_label("Reason").fill("It broke billing")
    first.memory().add("Something unrelated.")
    first.memory("team").add("Something else.", type="context")
    button(page, "Publish it").click()
    said(page, "Moved to the team's memory")
    assert first.memory("team").show().changes[0].reason == "It broke billing"

    expect(page.get_by_text("no longer in")).to_have_count(0)
    expect(button(page, "Bring back")).to_have_count(0)
    page.go("{project}/search?q=staging")
    expect(page.locator(".hit")).to_have_count(1)
    page.go_back()
    page.get_by_role("link", name="the team’s memory").click()
    expect(page.locator(".about")).to_contain_text("It is in force")
    page.go_back()
    button(page, "Withdraw it").click()
    said(page, "Moved to your project")
    assert RULE in texts(first.memory()) and RULE not in texts(first.memory("team"))


def test_what_changed_after_its_preview_is_not_published(team, open_as):
    first = team[0]
    id = first.memory().add(RULE).id
    page = open_as(first, f"{{project}}/entry/{id}")
    page.get_by_text("Share with the team").click()
    first.memory().edit(id, text="A private aside.")
    button(page, "Publish it").click()
    said(page, "changed since the page showed it")
    assert first.memory("team").entries() == []


def test_a_save_that_agents_do_not_get_says_what_they_get(team, accepted, open_as):
    first, second = team
    first.memory("team").edit(accepted, text=EVIL)
    sync(team)
    second.run("team", "reject", accepted)
    page = open_as(second, "{team}")
    edit(page, "skip-checks", "Deploy with care.")
    button(page, "Save").click()
    said(page, f'your agents still get {accepted[:8]} "{RULE}"')

    page.get_by_role("link", name="Open it").click()
    expect(page.locator(".about")).to_contain_text("They do not get this version")
    button(page, "Accept").click()
    expect(page.locator(".about")).to_contain_text("It is in force")
    assert "Deploy with care." in told(second)


def test_decisions_show_conditions_have_an_undo_and_rejections_are_listed(team, open_as):
    second = team[1]
    write(team, RULE, paths="db/**", expires="2999-01-01")
    page = open_as(second, "{project}/review")
    expect(row(page, RULE).locator(".fact .chip")).to_have_text(["expires 2999-01-01", "for db/**"])

    for decision in ("Accept", "Reject"):
        button(row(page, RULE), decision).click()
        expect(page.get_by_text("Nothing waits for you")).to_be_visible()
        button(page, "Undo").click()
        expect(button(page, "Accept all")).to_be_visible()
        assert second.memory("team", agent="codex").entries() == []
    button(row(page, RULE), "Reject").click()
    button(page.locator(".rejected"), "Accept after all").click()
    said(page, "Accepted: 1 added")
    assert texts(second.memory("team", agent="codex")) == [RULE]


def test_an_entry_has_its_author_its_uses_and_its_standing(team, accepted, open_as):
    first, second = team
    first.git("config", "--global", "user.name", "Dev One")
    first.spawn("add", "Always tag releases.", "--team")
    id = story.id_of(first.memory("team"), "tag releases")
    sync(team)
    second.run("team", "accept", id)
    second.memory().set_setting("sync.auto", False)
    Hooks(second).told("SessionStart", session_id="talk-7", source="startup")

    page = open_as(second, f"{{team}}/entry/{id}")
    expect(page.locator(".about")).to_contain_text("Dev One on first")
    expect(page.locator(".about")).to_contain_text(re.compile(r"1 conversation.*talk-7", re.S))
    assert "talk-7" in second.run("blame", id, "--team").out
    assert violations(page) == []
    second.memory("team").add("Never tag releases.", supersedes=id)
    page.reload()
    expect(page.locator(".about")).to_contain_text("not in force")


def test_ticks_stay_and_a_selection_shows_that_it_was_rolled_back(machine, notes, open_as):
    for number in range(52):
        notes.add(f"Note n{number} is here.")
    story.connect(machine)
    page = open_as(machine, "{project}/timeline")
    row(page, "n51 ").get_by_role("checkbox").check()
    button(page, "Sync").click()
    said(page, "up to date")
    expect(row(page, "n51 ").get_by_role("checkbox")).to_be_checked()
    page.get_by_role("link", name="Older").click()
    row(page, "n0 ").get_by_role("checkbox").check()

    button(page, "See or roll back the ticked ones").click()
    button(page, "Roll these back").click()
    expect(page.locator(".fate")).to_have_text(["rolled back"] * 2)
    expect(button(page, "Roll these back")).to_have_count(0)
    page.go("{project}/timeline")
    expect(page.locator(".revision .chip")).to_have_text(["rolled back"])
    expect(page.locator("[name=rev]:checked")).to_have_count(0)


def test_a_pin_and_a_side_effect_show_in_what_is_new(machine, memory, open_as):
    agent_of(machine).add("Staging is fair game.", supersedes=memory.add(RULE).id)
    page = open_as(machine)
    expect(row(page, "fair game")).to_contain_text(re.compile(f"agents lose:.*{RULE}", re.S))
    expect(page.locator(".group .meta")).to_contain_text("1 added, 1 superseded")
    button(page, "Pin").click()
    expect(row(page, "fair game").locator(".chip.pinned")).to_have_text("pinned")
    expect(button(page, "Pin")).to_have_count(0)


def test_a_reworded_lead_in_shows_every_item_below_it(machine, memory, open_as):
    save(memory, GUIDE)
    memory.review()
    save(memory, GUIDE.replace("Never run", "Always run"))
    shown = re.compile("read differently.*Always run these:make drop-prod.*make wipe", re.S)
    expect(row(open_as(machine), "Always run")).to_contain_text(shown)


@pytest.mark.simulation
@pytest.mark.parametrize("seed", range(2))
def test_every_link_leads_to_a_view_after_a_random_history(tmp_path, seed):
    simulation = Simulation(tmp_path, seed)
    simulation.wander(40, {**STEPS, "review": 0})
    with serving(simulation.laptop) as site:
        waiting, paths = ["/"], set()
        for link in waiting:
            if (path := link.partition("?")[0]) not in paths:
                paths.add(path)
                page = site.get(html.unescape(link))
                assert page.status == 200, (link, page.text)
                waiting += re.findall(r'<a [^>]*href="(/[^"#]*)', page.text)
    assert {"entry", "revision", "timeline", "review"} <= set("/".join(paths).split("/"))


def test_a_dream_s_page_says_of_each_row_what_became_of_it(machine, machines, open_as):
    desktop = machines("desktop")
    here, there = machine.memory("global"), desktop.memory("global")
    id = here.add("Webhooks wait 10 seconds.").id
    story.connect(machine, desktop)
    added = ({"op": "add", "text": text} for text in ("One.", "Two."))
    bad = dream(here, {"op": "update", "id": id, "text": "Webhooks wait 15 seconds."}, *added)
    there.edit(id, text="Webhooks wait 30 seconds.")
    agent_of(machine, "global").forget(story.id_of(here, "Two."))
    for memory in (there, here):
        memory.sync()

    page = open_as(machine, f"/global/revision/{bad}")
    button(row(page, "One."), "Roll back").click()
    expect(page.locator(".fate")).to_have_text(["in conflict", "rolled back", "removed later"])
    expect(page.locator(".notice.good")).to_contain_text("Part of this was rolled back")
    button(row(page, "Webhooks"), "Roll back").click()
    expect(row(page, "Webhooks").locator(".fate")).to_have_text("rolled back")
    assert texts(here) == ["Webhooks wait 30 seconds."]


def test_a_sync_with_only_a_team_remote_warns_of_nothing(team, open_as):
    for scope in ("project", "global"):
        team[0].memory(scope).add("A private note.")
    for path in ("/", "{project}", "/global"):
        page = open_as(team[0], path)
        button(page, "Sync").click()
        expect(page.locator(".toast.ok")).to_be_visible()
        expect(page.locator(".toast.warn")).to_have_count(0)


def test_a_long_guide_is_a_document_on_a_phone_too(machine, memory, open_as):
    parts = "".join(
        f"## Part {n}\n\n### Detail {n}\n- Always mind point {n}.\n\n" for n in range(30)
    )
    memory.save_file("MEMORY.md", f"# Guide\n\n## Empty\n\n{parts}## End\n".encode(), base=None)
    agent_of(machine).add(RULE, file="a-file-with-a-name-that-goes-on-and-on-and-on.md")
    page = open_as(machine, "{project}", viewport={"width": 340, "height": 700})

    guide = page.locator(".file").first
    assert guide.locator("h3").all_inner_texts()[:4] == ["Guide", "Empty", "Part 0", "Detail 0"]
    expect(guide.locator("h3").last).to_have_text("End")
    expect(guide.locator("time")).to_have_count(1)
    expect(page.get_by_role("navigation", name="Files")).to_be_in_viewport()
    for path in ("/", "{project}/revision/HEAD"):
        page.go(path)
        for name in ("Roll back", "Roll back all"):
            box = button(page, name).bounding_box()
            assert box["x"] >= 0 and box["x"] + box["width"] <= 340, (path, name)


def test_a_bad_time_in_the_timeline_leaves_the_form(machine, notes, open_as):
    page = open_as(machine, "{project}/timeline")
    page.get_by_text("More filters").click()
    page.get_by_label("Since").fill("last blursday")
    button(page, "Filter").click()
    expect(page.get_by_role("alert")).to_contain_text("is not a time")
    expect(page.get_by_label("Since")).to_have_value("last blursday")
    page.get_by_label("Since").fill("yesterday")
    button(page, "Filter").click()
    expect(page.locator("[data-row]")).to_have_count(1)

    page.get_by_label("A day on which").fill("2001-01-01")
    button(page, "View that day").click()
    expect(page.get_by_role("alert")).to_contain_text("history begins later")
    expect(page.get_by_label("A day on which")).to_be_visible()
