"""What a person does on the page, in a real browser."""

import re
import threading

from playwright.sync_api import expect

from tests.web import story


def texts(memory):
    return [entry.text for entry in memory.entries()]


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def row(page, words):
    return page.locator("[data-row]", has_text=words)


def said(page, words):
    expect(page.locator("#toasts")).to_contain_text(words)


def noticed(page):
    """Wait until the page has heard of a change that it holds back."""
    page.wait_for_selector("#content[data-seen]")


def edit(page, words, text):
    button(row(page, words), "Edit").click()
    page.get_by_label("Text", exact=True).fill(text)


def test_a_bad_dream_is_found_read_and_rolled_back_in_two_steps(notes, serve, visit):
    before = texts(notes)
    story.bad_dream(notes)
    notes.add("Staging deploys need the VPN.")
    page = visit(serve())

    page.locator("#scopes").get_by_role("link", name="api").click()
    page.get_by_role("link", name="Timeline").click()
    expect(page.locator(".plot circle")).to_have_count(1)
    page.get_by_label("Kind").select_option("dream")
    expect(page.locator("[data-row]")).to_have_count(1)
    page.reload()
    row(page, "Merge test notes").get_by_role("link").first.click()

    expect(row(page, "Postgres").locator("del")).to_have_text("15")
    expect(row(page, "Postgres").locator("ins")).to_have_text("16")
    expect(row(page, "Never run")).to_contain_text("not mentioned in recent conversations")
    button(row(page, "Never run"), "Roll back").click()
    expect(row(page, "Never run")).to_contain_text("rolled back")
    assert {before[2], "Tests need Postgres 16 on port 5433."} <= set(texts(notes))

    button(page, "Roll back the rest").click()
    expect(page.get_by_text(re.compile("^This was rolled back"))).to_be_visible()
    assert texts(notes) == [*before, "Staging deploys need the VPN."]

    button(page, "Undo").click()
    expect(button(page, "Roll back the rest")).to_be_visible()
    assert "The payment tests are flaky." in texts(notes)

    row(page, "Never run").get_by_title("history").click()
    expect(page.locator(".life .chip")).to_have_text(["added", "removed", "added"])


def test_a_sync_raises_a_conflict_and_a_side_is_picked(machine, machines, serve, visit):
    desktop = machines("desktop")
    for each in (machine, desktop):
        story.checkout(each)
    memory = story.noted(machine)
    story.decline_gates(memory)
    story.connect(machine, desktop)
    story.disagree(machine, desktop)
    page = visit(serve())
    expect(page.get_by_label("1 unsynced change")).to_be_visible()

    button(page, "Sync").click()
    page.get_by_role("link", name="Settle 1 conflict").click()
    expect(page.locator("#scopes").get_by_label("1 conflict")).to_be_visible()
    theirs = page.locator(".rival", has_text=" on desktop")
    expect(theirs.locator("mark")).to_have_text(["30", "in production"])
    button(theirs, "Keep this one").click()

    expect(page.locator(".rival")).to_have_count(0)
    button(page, "Keep").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert not memory.conflicts()
    assert [text for text in texts(memory) if "Webhooks" in text] == [
        "Webhooks time out after 30 seconds in production."
    ]

    (machine.home.parent / "remote.git").rename(machine.home.parent / "moved.git")
    button(page, "Sync").click()
    said(page, "Sync failed")
    expect(page.get_by_role("link", name="The last sync failed")).to_be_visible()


def test_a_save_from_a_stale_page_is_merged_with_what_a_command_did(machine, notes, serve, visit):
    site = serve()
    page = visit(site, site.project)

    edit(page, "Postgres", "Tests need Postgres 17.")
    machine.run("edit", story.id_of(notes, "make lint"), "--text", "Run `make check` first.")
    noticed(page)
    expect(page.get_by_label("Text", exact=True)).to_have_value("Tests need Postgres 17.")
    button(page, "Save").click()
    expect(row(page, "make check")).to_be_visible()
    assert {"Tests need Postgres 17.", "Run `make check` first."} <= set(texts(notes))

    edit(page, "Webhooks", "Webhooks wait a minute.")
    machine.run("edit", story.id_of(notes, "Webhooks"), "--text", "Webhooks never time out.")
    button(page, "Save").click()
    said(page, "both versions are kept")
    rivals = {entry.text for entry in notes.conflicts()}
    assert rivals == {"Webhooks wait a minute.", "Webhooks never time out."}

    edit(page, "Release notes", "Release notes are short.")
    machine.run("forget", story.id_of(notes, "Release notes"))
    button(page, "Save").click()
    expect(page.locator(".editor")).to_have_count(0)
    assert "Release notes are short." in texts(notes)

    # The page follows a command, and a file that an editor saved.
    machine.run("add", "Added from a terminal.")
    expect(row(page, "Added from a terminal.")).to_be_visible()
    with open(notes.path() / "MEMORY.md", "a") as file:
        file.write("- Typed into the file.\n")
    expect(row(page, "Typed into the file.")).to_be_visible()

    # Typed words outlive a refusal, and the server.
    edit(page, "Added from", "Words worth keeping.")
    page.get_by_label("Type").fill("no/such")
    button(page, "Save").click()
    said(page, "cannot be a type")
    site.process.kill()
    said(page, "gitmem has stopped")
    button(page, "Save").click()
    said(page, "did not answer")
    expect(page.get_by_label("Text", exact=True)).to_have_value("Words worth keeping.")


def test_the_keyboard_alone_fills_searches_and_rewinds_an_empty_store(memory, serve, visit):
    page = visit(serve())
    keys = page.keyboard
    page.get_by_role("link", name="write the first entry").press("Enter")
    expect(page.get_by_text("Nothing is remembered here")).to_be_visible()
    page.wait_for_load_state()

    for text in ("Deploys need the VPN.", "日本語のメモ\n\n- nested"):
        keys.press("a")
        keys.insert_text(text)
        keys.press("Control+Enter")
        expect(row(page, text[:5])).to_be_focused()
    assert texts(memory) == ["Deploys need the VPN.", "日本語のメモ\n\n- nested"]
    keys.press("k")
    keys.press("p")
    said(page, "Pinned")
    keys.press("e")
    keys.type(" Always.")
    keys.press("Control+Enter")
    said(page, "Saved")
    first = memory.entries()[0]
    assert (first.text, first.pinned) == ("Deploys need the VPN. Always.", True)
    keys.press("x")
    said(page, "Forgotten")
    assert len(memory.entries()) == 1

    keys.press("/")
    keys.type("deplo")
    expect(page).to_have_url(re.compile(r"/search\?q=deplo$"))
    button(row(page, "VPN"), "Bring back").press("Enter")
    said(page, "Rolled back")
    assert memory.entries()[0] == first

    keys.press("t")
    expect(page.get_by_label("Memory as it was")).to_have_count(len(memory.log()))
    page.get_by_label("Memory as it was").last.press("Enter")
    expect(page.locator(".entry .prose")).to_have_text(["Deploys need the VPN."])
    button(page, "Restore this state").press("Enter")
    button(page, "Go ahead").press("Enter")
    said(page, "Restored")
    assert texts(memory) == ["Deploys need the VPN."]


def test_a_large_dream_says_its_price_first(api, notes, serve, visit):
    lines = (f"- Service {n} is {'very ' * 80}slow.\n" for n in range(400))
    notes.save_file("services.md", "".join(lines).encode(), base=None)
    api.answer = {"operations": []}
    site = serve()
    page = visit(site, site.project)
    button(page, "Dream").click()
    button(page, "Start the dream").click()
    said(page, "This dream reads memory in")
    assert api.requests == []
    button(page, "Dream").click()
    page.get_by_label("ask first").uncheck()
    button(page, "Start the dream").click()
    said(page, "found nothing to change")
    assert api.requests


def test_a_dream_shows_progress_and_is_approved_in_part_or_rejected(api, notes, serve, visit):
    notes.set_setting("dream.review", "always")
    answered = threading.Event()

    def answer(request):
        answered.wait(60)
        ids = [story.id_of(notes, words) for words in ("make lint", "Release notes")]
        return {"operations": [{"op": "remove", "id": id, "reason": "unused"} for id in ids]}

    api.answer = answer
    site = serve()
    page = visit(site, site.project)
    button(page, "Dream").click()
    button(page, "Start the dream").click()
    said(page, "Asking")
    page.get_by_role("link", name="Review").click()
    expect(row(page, "running")).to_be_visible()
    answered.set()
    page.get_by_role("link", name="Review it").click()

    row(page, "make lint").get_by_role("checkbox").uncheck()
    notes.add("Meanwhile.")
    noticed(page)
    button(page, "Approve 1 of 2").click()
    said(page, "Approved: 1 removed")
    assert [t for t in texts(notes) if "lint" in t or "Release" in t] == [
        "Run `make lint` before every commit."
    ]

    before = texts(notes)
    story.dream(notes, "Drop", ("remove", ["Webhooks"], "unused", {}), force=False)
    expect(page.get_by_label("1 held run")).to_be_visible()
    page.get_by_role("link", name="What is new").click()
    page.get_by_role("link", name="Choose among them").click()
    button(page, "Reject all").click()
    button(page, "Go ahead").click()
    said(page, "Rejected")
    assert (notes.runs()[0].status, texts(notes)) == ("cancelled", before)


def test_cues_are_written_shown_and_cleared(notes, serve, visit):
    site = serve()
    page = visit(site, site.project)
    button(page, "Add an entry").click()
    page.get_by_label("Text", exact=True).fill("Push a tag to release.")
    page.get_by_label("Needed when").fill("ship it --> now")
    button(page, "Save").click()
    said(page, "cannot hold")
    page.get_by_label("Needed when").fill("ship it; <b>go live</b>")
    button(page, "Save").click()
    expect(row(page, "Push a tag")).to_contain_text("Needed when: ship it; <b>go live</b>")
    (id,) = (entry.id for entry in notes.entries() if entry.when)

    edit(page, "Push a tag", "Push a signed tag to release.")
    expect(page.get_by_label("Needed when")).to_have_value("ship it; <b>go live</b>")
    notes.edit(id, when="cut a build")
    button(page, "Save").click()
    expect(row(page, "signed tag")).to_contain_text("Needed when: cut a build")

    button(row(page, "signed tag"), "Edit").click()
    page.get_by_label("Needed when").fill("")
    button(page, "Save").click()
    expect(row(page, "signed tag")).not_to_contain_text("Needed when")
    assert notes.get(id).when is None
    row(page, "signed tag").get_by_label("History").click()
    expect(page.locator(".life")).to_contain_text('ues cleared (was "cut a build")')
    expect(page.locator(".life")).to_contain_text("Needed when ship it")
