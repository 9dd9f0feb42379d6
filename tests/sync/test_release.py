"""A machine on an earlier release converges with one on this version."""

import json

import pytest

from tests.entries.test_places import DROP, FRONT, NEVER, SAFE
from tests.privacy.looking import holders, prune
from tests.releases import FIRST, LATEST
from tests.sync.people import ORIGIN, add, assert_sound, clone, dream, files, git, sync, texts

on_each_release = pytest.mark.parametrize("revision", [FIRST, LATEST])
on_the_latest = pytest.mark.parametrize("revision", [LATEST])


@pytest.fixture
def old(desktop, release, revision):
    """Runs a command on the desktop, which has the earlier release, and gives its JSON."""

    def run(*args, machine=desktop):
        return json.loads(machine.spawn(*args, "--json", env=release(revision)).out)

    return run


@pytest.fixture
def old_sync(old):
    return lambda: {each["status"] for each in old("sync")}


def settle(laptop, desktop, old_sync):
    for _ in range(2):
        sync(laptop)
        old_sync()
    assert {each["status"] for each in laptop.json("sync")} == old_sync() == {"unchanged"}
    assert files(laptop) == files(desktop)


@on_each_release
def test_it_takes_a_merge_of_documents(laptop, desktop, old_sync):
    mine, theirs = (machine.memory().path() / "guide.md" for machine in (laptop, desktop))
    mine.write_text(FRONT + SAFE)
    sync(laptop)
    old_sync()
    mine.write_text(FRONT.replace("we", "you") + NEVER)
    theirs.write_text(FRONT.replace("we", "they") + SAFE + DROP)
    old_sync()
    settle(laptop, desktop, old_sync)
    assert theirs.read_text().endswith(NEVER + DROP)


@on_each_release
def test_it_follows_a_purge_and_erases_no_more(laptop, desktop, remote, old_sync):
    file = laptop.memory().path() / "MEMORY.md"
    file.write_text("- The home address of Jane is on page 12.\n- Docs are generated.\n")
    id = laptop.json("list")[0]["id"]
    file.write_text(file.read_text().replace("on page 12", "not known"))
    sync(laptop)
    old_sync()
    (desktop.memory().path() / "offline.md").write_text("- Offline work is generated too.\n")
    laptop.run("purge", id, "--yes")
    settle(laptop, desktop, old_sync)
    file.write_text(file.read_text() + "- Call make_user(password=generated).\n")
    git(file.parent, "commit", "-qam", "By hand")
    laptop.run("purge", "--secrets", "--yes")
    settle(laptop, desktop, old_sync)
    prune(remote)
    assert holders(["page 12", "password=generated"], remote, laptop.store, desktop.store) == []
    assert texts(laptop) == [
        "Call make_user(password=[redacted:password]).",
        "Docs are generated.",
        "Offline work is generated too.",
        "The home address of Jane is not known.",
    ]


@pytest.mark.parametrize("revision", [FIRST])
def test_it_goes_on_syncing_when_the_other_joins_a_team(laptop, desktop, bare, old_sync):
    laptop.run("team", "join", bare("team.git"), "--yes")
    shared = laptop.memory().add("Never run migrations against staging.")
    laptop.memory(agent="codex").propose_sharing(laptop.memory().add("Tests need Postgres.").id)
    sync(laptop)
    old_sync()
    assert len(texts(desktop)) == 2
    laptop.run("share", shared.id, "--yes")
    laptop.run("review")
    sync(laptop)
    assert old_sync() == {"pulled", "unchanged"}
    assert texts(desktop) == ["Tests need Postgres."]
    assert [path.name for path in desktop.store.glob("memory/[at]*")] == []


def listed(entries):
    return [(each["id"], each["text"], each["type"], each["section"]) for each in entries]


@on_the_latest
def test_each_gets_what_the_other_adds_edits_and_removes(laptop, desktop, old, old_sync):
    new_rule = add(laptop, "Never push to main.", "--type", "rule")
    new_fact = add(laptop, "Le café est prêt.")
    add(laptop, "Prefers short answers.", "-g")
    old_rule = old("add", "Niemals am Freitag ausliefern.", "--type", "rule")["id"]
    old_fact = old("add", "Tests need Postgres 15.")["id"]
    settle(laptop, desktop, old_sync)
    assert len(old("list")) == 4

    laptop.run("edit", old_fact, "--text", "Tests need Postgres 16.")
    laptop.run("forget", old_rule)
    old("edit", new_rule, "--text", "Never push to main or release.")
    old("forget", new_fact)
    settle(laptop, desktop, old_sync)
    assert texts(laptop) == ["Never push to main or release.", "Tests need Postgres 16."]
    assert listed(old("list")) == listed(laptop.json("list"))
    assert [each["text"] for each in old("list", "-g")] == ["Prefers short answers."]
    assert_sound(laptop)
    assert_sound(desktop)


@on_the_latest
def test_teammates_on_two_releases_share_and_accept_both_ways(machines, laptop, bare, old):
    colleague, team = machines("colleague"), bare("team.git")
    clone(colleague, colleague.project, ORIGIN)

    def theirs(*args):
        return old(*args, machine=colleague)

    def told():
        return [laptop.json("context")["text"], theirs("context")["text"]]

    def exchange():
        sync(laptop)
        theirs("sync")
        sync(laptop)

    def accept():
        assert len(laptop.json("team", "incoming")) == len(theirs("team", "incoming")) == 1
        laptop.run("team", "accept", "--all")
        theirs("team", "accept", "--all")

    laptop.run("team", "join", team, "--yes")
    theirs("team", "join", team, "--yes")
    new_rule, old_rule = "Never run migrations against staging.", "Always squash merge."
    laptop.run("share", add(laptop, new_rule, "--type", "rule"), "--yes")
    theirs("share", theirs("add", old_rule, "--type", "rule")["id"], "--yes")
    exchange()
    assert [(new_rule in text, old_rule in text) for text in told()] == [
        (True, False),
        (False, True),
    ]
    accept()
    assert [(text.count(new_rule), text.count(old_rule)) for text in told()] == [(1, 1)] * 2

    ids = {each["text"]: each["id"] for each in laptop.json("list", "--team")}
    laptop.run("edit", "--team", ids[old_rule], "--text", "Always rebase.")
    theirs("forget", "--team", ids[new_rule])
    exchange()
    accept()
    for text in told():
        assert "Always rebase." in text
        assert new_rule not in text and old_rule not in text
    assert listed(theirs("list", "--team")) == listed(laptop.json("list", "--team"))


@on_the_latest
def test_what_i_accept_holds_on_my_machine_with_the_other_release(
    machines, laptop, desktop, bare, old, old_sync
):
    colleague, team = machines("colleague"), bare("team.git")
    clone(colleague, colleague.project, ORIGIN)
    colleague.run("team", "join", team, "--yes")
    laptop.run("team", "join", team, "--yes")
    old("team", "join", team, "--yes")
    rules = ["Never force-push.", "Never skip the linter.", "Never wait for review."]
    ids = [add(colleague, rule, "--team") for rule in rules]
    sync(colleague)
    settle(laptop, desktop, old_sync)
    laptop.run("team", "accept", ids[0])
    old("team", "accept", ids[1])
    settle(laptop, desktop, old_sync)
    for told in (laptop.json("context")["text"], old("context")["text"]):
        assert [rule in told for rule in rules] == [True, True, False]


@on_each_release
def test_cues_outlast_all_that_it_does_and_stay_out_of_its_text(laptop, desktop, old, old_sync):
    cues = "don't pin it; git push --force; 发布"
    (laptop.memory().path() / "hand.md").write_text("- Tests need Postgres 15 on port 5433.\n")
    by_hand = laptop.json("list")[0]["id"]
    edited, dropped = (add(laptop, text) for text in ("The queue is NATS.", "Docs are generated."))
    settle(laptop, desktop, old_sync)

    dream(laptop, *({"op": "cue", "id": id, "when": cues} for id in (by_hand, edited, dropped)))
    theirs = desktop.memory().path() / "hand.md"
    theirs.write_text(theirs.read_text().replace("15", "16"))
    old("forget", dropped)
    settle(laptop, desktop, old_sync)
    old("edit", edited, "--text", "The queue is Kafka.", "--topic", "queues")
    settle(laptop, desktop, old_sync)

    wanted = {"Tests need Postgres 16 on port 5433.": cues, "The queue is Kafka.": cues}
    assert {each["text"]: each["when"] for each in laptop.json("list")} == wanted
    assert {each["text"]: each["pinned"] for each in old("list")} == dict.fromkeys(wanted, False)
    laptop.run("purge", "--text", "git push --force", "--yes")
    settle(laptop, desktop, old_sync)
    assert holders("push --force", laptop.store, desktop.store) == []
