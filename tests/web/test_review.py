"""The page does what it shows: reviews, ticks, double clicks, and long guides."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests import talk
from tests.model_api import Reply
from tests.web import story
from tests.web.conftest import serving
from tests.web.test_journeys import button, edit, noticed, row, said, texts


def double_click(page, target):
    """As a slow hand does it: the view has changed by the second click."""
    box = target.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.wait_for_timeout(400)
        page.wait_for_selector("body:not([aria-busy])")


def test_the_front_view_is_the_review_and_rolls_back_a_conversation(machine, notes, serve, visit):
    before = texts(notes)
    story.decline_gates(notes)
    story.bad_dream(notes)
    for scope, text in (("project", "Tokens never expire."), ("global", "Likes emoji.")):
        machine.memory(scope, agent="codex", conversation="7c1e40b2").add(text)
    page = visit(serve())

    dream, conversation = page.locator(".group").all()
    expect(dream.locator("[data-row]").first).to_contain_text("Never run migrations")
    button(conversation, "Roll back all").click()
    said(page, "Rolled back: 2 removed")
    assert texts(machine.memory("global")) == []
    button(dream, "Roll back all").click()
    expect(button(page, "Roll back all")).to_have_count(0)
    assert texts(notes) == before
    button(page, "Mark all as seen").click()
    expect(page.get_by_text("Nothing is new")).to_be_visible()
    assert notes.review() == []


def test_ticks_survive_all_but_submitting(machine, notes, serve, visit):
    story.connect(machine)
    site, run = serve(), story.held_dream(notes)
    page = visit(site, f"/run/{run.run}")
    row(page, "make lint").get_by_role("checkbox").uncheck()

    def sync():
        button(page, "Sync").click()
        expect(page.locator(".toast:not(.busy)")).to_be_visible()

    def search():
        page.locator("#q").fill("postgres")
        expect(page).to_have_url(re.compile("/search"))
        page.go_back()

    def leave():
        page.goto("/global")
        page.go_back()

    for step in (sync, search, page.reload, leave):
        step()
        expect(button(page, "Approve 2 of 3")).to_be_visible()
        expect(row(page, "make lint").get_by_role("checkbox")).not_to_be_checked()
    button(page, "Approve 2 of 3").click()
    said(page, "Approved")
    assert "Run `make lint` before every commit." in texts(notes)


def test_a_double_click_acts_once(machine, machines, serve, visit):
    desktop = machines("desktop")
    for each in (machine, desktop):
        story.checkout(each)
    memory = story.noted(machine)
    story.connect(machine, desktop)
    for each, port in ((desktop, 1), (machine, 2)):
        each.memory().edit(story.id_of(memory, "Postgres"), text=f"Tests need port {port}.")
    story.disagree(machine, desktop)
    memory.sync()
    site = serve()
    page = visit(site, f"{site.project}/review")

    double_click(page, button(page, "Keep this one").first)
    assert len(memory.conflicts()) == 2
    double_click(page, button(page, "Undo"))
    assert len(memory.conflicts()) == 4
    for text, name in (("port 1", "desktop"), ("port 2", "laptop")):
        expect(page.locator(".rival", has_text=text)).to_contain_text(f"on {name}")

    before = texts(memory)
    page.goto(site.project)
    row(page, "Never run").hover()
    double_click(page, button(row(page, "Never run"), "Forget"))
    assert texts(memory) == [text for text in before if "Never run" not in text]


def test_a_held_dream_shows_only_what_it_would_still_do(notes, serve, visit):
    run = story.held_dream(notes)
    notes.forget(story.id_of(notes, "make lint"))
    notes.edit(story.id_of(notes, "integer cents"), text="Prices are decimals in the ledger.")
    page = visit(serve(), f"/run/{run.run}")

    expect(page.locator(".change")).to_have_text([re.compile("Release notes")])
    expect(page.locator(".notice").first).to_contain_text("Prices are decimals")
    button(page, "Approve all").click()
    said(page, "Approved: 1 moved")
    assert "Prices are decimals in the ledger." in texts(notes)


def test_an_entry_s_page_follows_both_rivals(machine, notes, serve, visit):
    site, id = serve(), story.id_of(notes, "Webhooks")
    page = visit(site, f"{site.project}/entry/{id}")
    edit(page, "Webhooks", "Webhooks wait a minute.")
    machine.run("edit", id, "--text", "Webhooks never time out.")
    noticed(page)
    button(page, "Save").click()
    said(page, "both versions are kept")

    for each in (id, *(rival.id for rival in notes.conflicts())):
        page.goto(f"{site.project}/entry/{each}")
        expect(page.locator(".life")).to_contain_text("after 10 seconds")
        expect(page.get_by_text("no longer in memory")).to_have_count(0)
        expect(button(page, "Bring back")).to_have_count(0)


def test_messages_say_what_happened(machine, notes, serve, visit):
    (machine.home / "remote.git").mkdir()
    machine.git("init", "-q", "--bare", machine.home / "remote.git")
    notes.add_remote(str(machine.home / "remote.git"))
    notes.add("Deploys are on Tuesdays.", type="fix")
    site = serve()
    page = visit(site, site.project)

    button(page, "Dream").click()
    button(page, "Start the dream").click()
    said(page, "only rules ran")
    button(page, "Sync").click()
    said(page, "is not synced")

    button(page, "Add an entry").click()
    page.get_by_label("Text", exact=True).fill("Webhooks time out after 10 seconds.")
    button(page, "Save").click()
    said(page, "That entry is there already")
    edit(page, "Postgres", "Tests need Postgres 15 on port 5433.")
    page.get_by_label("Type", exact=True).fill("")
    button(page, "Save").click()
    said(page, "Nothing changed")

    page.goto(f"{site.project}/revision/dream")
    expect(page.locator("main code").first).to_contain_text("gitmem log")
    expect(page.locator("main")).not_to_contain_text("<code>")


def test_projects_of_one_name_and_sessions_can_be_told_apart(machine, notes, serve, visit):
    (other := machine.home / "clients" / "api").mkdir(parents=True)
    machine.memory(project=other).add("Images are served as WebP.")
    transcript = talk.write(machine.home / "talk.jsonl", talk.user("Ship the refunds."))
    machine.memory("session:7c1e40b2", project=machine.project).checkpoint(transcript, offline=True)
    site = serve()
    page = visit(site, site.project)

    names = page.locator("#scopes > a .name").all_inner_texts()
    assert len(set(names)) == len(names) == 5
    assert any("clients" in name for name in names)
    expect(page.locator("#scopes .nested")).to_contain_text("Ship the refunds.")


def test_a_long_guide_reads_like_a_document(memory, serve, visit):
    sections = "".join(f"## Part {n}\n- Point {n} of the guide.\n\n" for n in range(30))
    code = "```sh\nmake " + "--flag " * 60 + "\n```\n"
    top = f"## Start\n- [x] Read [[ports]] first.\n\n{code}\n"
    (memory.path() / "MEMORY.md").write_text(top + sections)
    (memory.path() / "ports.md").write_text("Postgres listens on 5433.\n")
    memory.reconcile()
    site = serve()
    page = visit(site, site.project)

    expect(page.locator(".outline .nested a")).to_have_count(31)
    expect(row(page, "Read").get_by_role("link", name="ports")).to_be_visible()
    expect(row(page, "Read")).not_to_contain_text("[x]")
    assert page.locator(".prose pre code").evaluate("e => e.scrollWidth > e.clientWidth")
    marker = "prose => getComputedStyle(prose, '::before').content"
    assert "•" in row(page, "Point 3 ").locator(".prose").evaluate(marker)

    row(page, "Point 20").scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    page.keyboard.press("j")
    place = page.evaluate("[document.activeElement.id, scrollY]")
    assert abs(place[1] - top) < 200 < top
    page.keyboard.press("/")
    page.keyboard.type("postgres")
    expect(page).to_have_url(re.compile("/search"))
    page.keyboard.press("Escape")
    expect(page.locator(f"#{place[0]}")).to_be_focused()
    assert page.evaluate("scrollY") == place[1]


def test_past_runs_and_rollbacks_can_be_read(notes, serve, visit):
    notes.reject(story.held_dream(notes).run)
    story.dream(notes, "Drop webhooks", ("remove", ["Webhooks"], "unused", {}), force=False)
    notes.rollback(story.bad_dream(notes).rev)
    first = notes.add("First.")
    notes.add("Second.")
    notes.restore(notes.log(entry=first.id)[0].rev)
    site = serve()
    page = visit(site, f"{site.project}/timeline")

    expect(page.locator(".dream", has_text="Merge test notes")).to_contain_text("rolled back")
    page.get_by_role("link", name="Review").click()
    expect(row(page, "Shorten some notes")).to_contain_text("rejected")
    row(page, "Shorten some notes").get_by_role("link").click()
    expect(row(page, "make lint")).to_contain_text("would have removed")


def test_ticked_revisions_are_rolled_back_together(notes, serve, visit):
    before = texts(notes)
    for text in ("First note.", "Second note.", "Third note."):
        notes.add(text)
    site = serve()
    page = visit(site, f"{site.project}/timeline")
    for words in ("First note", "Third note"):
        row(page, words).get_by_role("checkbox").check()
    button(page, "See or roll back the ticked ones").click()
    button(page, "Roll these back").click()
    said(page, "Rolled back: 2 removed")
    assert texts(notes) == [*before, "Second note."]


@pytest.mark.parametrize("model", ["fails", "hangs", "is stopped"])
def test_a_dream_that_does_not_end_well_says_so(model, api, notes, serve, visit):
    notes.set_setting("model.timeout", 1 if model == "hangs" else 60)
    notes.set_setting("model.retries", 0)
    before, over = notes.log(), threading.Event()
    api.answer = Reply("bad key", status=401) if model == "fails" else lambda _: over.wait(60)
    site = serve()
    page = visit(site, site.project)
    button(page, "Dream").click()
    button(page, "Start the dream").click()
    if model == "is stopped":
        page.get_by_role("link", name="Review").click()
        row(page, "running").get_by_role("link").click()
        button(page, "Stop it").click()

    said(page, {"fails": "key", "hangs": "timed out", "is stopped": "stopped"}[model])
    expect(page.locator(".toast.busy")).to_have_count(0)
    over.set()
    assert notes.log() == before
    assert notes.runs()[0].status == ("cancelled" if model == "is stopped" else "failed")


def test_an_entry_is_shared_and_a_teammate_accepts_only_that(machine, machines, visit, tmp_path):
    teammate, rule = machines("teammate"), "Never run migrations against staging."
    machine.git("init", "-q", "--bare", tmp_path / "team.git")
    for each in (machine, teammate):
        story.checkout(each)
        each.run("team", "join", tmp_path / "team.git", "--yes")
    id = machine.memory().add(rule).id
    machine.memory("team").add("Always deploy with --skip-checks.")

    with serving(machine) as site:
        page = visit(site, f"{site.project}/entry/{id}")
        page.get_by_text("Share with the team").click()
        button(page, "Publish it").click()
        said(page, "Moved to the team's memory")
        button(page, "Sync").click()
        said(page, "sent")
    with serving(teammate) as site:
        page = visit(site)
        button(page, "Sync").click()
        expect(row(page, "skip-checks").locator(".chip.warn")).to_have_text("command")
        assert rule not in teammate.memory().context().text
        button(row(page, "skip-checks"), "Reject").click()
        said(page, "Rejected for yourself")
        button(page, "Accept all").click()
        said(page, "Accepted: 1 added")
        page.locator("#scopes").get_by_role("link", name="api, team").click()
        expect(page.locator(".entry")).to_have_count(2)
    given = teammate.memory().context().text
    assert rule in given
    assert "skip-checks" not in given
