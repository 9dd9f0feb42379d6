"""One person's machines come to hold one memory."""

import shutil
from unittest import mock

import pytest

from tests.sync.people import (
    add,
    assert_sound,
    branches,
    dream,
    files,
    git,
    hook,
    sync,
    texts,
)  # fmt: skip


def test_a_new_machine_gets_every_scope_with_its_history(laptop, joined):
    add(laptop, "Prefers tabs.", "-g")
    add(laptop, "Deploys need the VPN.")
    sync(laptop)
    container = joined("container", origin="git@example.com:shop/api.git")
    sync(container)
    assert files(container) == files(laptop)
    assert container.json("log") == laptop.json("log")
    assert container.json("search", "VPN")[0]["text"] == "Deploys need the VPN."
    assert_sound(container)
    assert not [path for path in container.store.rglob("*") if path.stat().st_mode & 0o077]


def test_a_long_history_travels_as_a_pack(laptop, desktop):
    memory = laptop.memory("global")
    for number in range(15):
        memory.add(f"Fact number {number}.")
    sync(laptop, desktop)
    assert len(texts(desktop, "-g")) == 15
    assert list((desktop.store / "memory/global/.git/objects/pack").glob("*.pack"))
    assert_sound(desktop)


def test_unrelated_memories_combine_without_duplicates_or_ghosts(laptop, desktop):
    for machine in (laptop, desktop):
        add(machine, "Both know this.")
        add(machine, f"Only {machine.name} knows this.")
        stale = add(machine, "The old server is called zeus.")
        edited = add(machine, "Tests need Postgres 15.")
    laptop.run("forget", stale, edited)
    desktop.run("edit", edited, "--text", "Tests need Postgres 16.")
    sync(laptop)
    assert '"The old server is called zeus." was removed' in desktop.run("sync").out
    sync(laptop)
    assert files(laptop) == files(desktop)
    assert texts(laptop) == [
        "Both know this.",
        "Only desktop knows this.",
        "Only laptop knows this.",
        "Tests need Postgres 16.",
    ]


def test_hand_edits_travel_and_a_dry_run_foresees_them(laptop, desktop, remote):
    add(laptop, "From the laptop.")
    sync(laptop, desktop)
    add(laptop, "Later, from the laptop.")
    sync(laptop)
    with (desktop.memory().path() / "MEMORY.md").open("a") as file:
        file.write("- Typed by hand.\n")
    before = files(desktop), desktop.json("status")["rev"], git(remote, "for-each-ref")
    foreseen = desktop.json("sync", "--dry-run")[1]
    assert before == (files(desktop), desktop.json("status")["rev"], git(remote, "for-each-ref"))
    done = desktop.json("sync")[1]
    assert {**foreseen, "rev": None} == {**done, "rev": None}
    assert [change["after"]["text"] for change in done["left"]] == ["Typed by hand."]


def test_a_scope_flag_syncs_that_scope_alone(laptop, remote):
    add(laptop, "Global.", "-g")
    add(laptop, "Project.")
    assert [result["scope"] for result in laptop.json("sync", "-g")] == ["global"]
    assert branches(remote) == ["gitmem/global"]


def test_a_dream_is_undone_on_another_machine(laptop, desktop):
    rule = add(laptop, "Never migrate staging.")
    before = files(laptop)
    dream(laptop, {"op": "remove", "id": rule}, {"op": "add", "text": "Made up."})
    sync(laptop, desktop)
    desktop.run("rollback", "dream")
    sync(desktop, laptop)
    assert files(laptop) == before
    assert laptop.json("rollback")["rev"] is None


def test_two_dreams_at_once_converge_and_lose_no_fact(laptop, desktop):
    flaky, serial, port = (add(laptop, t) for t in ("Flaky tests.", "Use --serial.", "Port 5433."))
    sync(laptop, desktop)
    for machine in (laptop, desktop):
        dream(
            machine,
            {"op": "merge", "ids": [flaky, serial], "text": "Flaky tests need --serial."},
            {"op": "update", "id": port, "text": f"Port 5433, says {machine.name}."},
            {"op": "add", "text": "Both dreamt this."},
        )
    sync(laptop, desktop, laptop)
    assert files(laptop) == files(desktop)
    assert {entry["text"]: entry["conflict"] for entry in laptop.json("list")} == {
        "Flaky tests need --serial.": False,
        "Both dreamt this.": False,
        "Port 5433, says laptop.": True,
        "Port 5433, says desktop.": True,
    }
    assert laptop.json("log")[0]["kind"] == "sync"


def test_undoing_one_of_two_rival_dreams_leaves_the_other(laptop, desktop):
    flaky, serial, port = (add(laptop, t) for t in ("Flaky tests.", "Use --serial.", "Port 5433."))
    sync(laptop, desktop)
    for machine in (laptop, desktop):
        rev = dream(
            machine,
            {"op": "merge", "ids": [flaky, serial], "text": f"Merged on {machine.name}."},
            {"op": "update", "id": port, "text": f"Port 5433, says {machine.name}."},
        )
    sync(desktop, laptop)
    assert len(laptop.json("conflicts")) == 4
    assert laptop.json("rollback", rev)["notes"] == []
    sync(laptop, desktop)
    assert {entry["text"]: entry["id"] for entry in desktop.json("list")} == {
        "Flaky tests.": flaky,
        "Use --serial.": serial,
        "Merged on laptop.": mock.ANY,
        "Port 5433, says laptop.": port,
    }
    assert desktop.json("conflicts") == []


def test_a_rollback_outlives_an_emptied_remote(laptop, desktop, remote):
    add(laptop, "Shared.", "-g")
    doomed = add(laptop, "Removed, then wanted.", "-g")
    laptop.run("forget", "-g", doomed)
    sync(laptop, desktop)
    add(desktop, "Later.", "-g")
    sync(desktop)
    git(remote, "branch", "-D", "gitmem/global")
    laptop.run("rollback", "-g", "HEAD")
    sync(laptop, desktop)
    assert texts(desktop, "-g") == ["Later.", "Removed, then wanted.", "Shared."]


def test_a_split_of_a_hand_written_entry_does_not_revive_it(laptop, desktop):
    file = laptop.memory().path() / "MEMORY.md"
    file.write_text("- Tests need Postgres 15 on port 5433.\n")
    sync(laptop, desktop)
    (entry,) = desktop.json("list")
    desktop.run("edit", entry["id"], "--text", "Tests need Postgres 17 on port 5433.")
    file.write_text("- Tests need Postgres 16 on port 5433.\n")
    sync(laptop, desktop)
    file.write_text("")
    sync(laptop)
    assert texts(laptop) == ["Tests need Postgres 17 on port 5433."]


def test_a_slow_transfer_reports_its_progress(laptop, remote):
    add(laptop, "A fact.", "-g")
    hook(remote, "pre-receive", "sleep 1")
    said = []
    laptop.memory(on_progress=said.append).sync()
    assert said[0] == f"Connecting to {remote}"
    assert any(line.startswith("Writing objects: 100%") for line in said)
    assert said[-1] == ""


def test_two_rollbacks_at_once_restore_each_entry_once(laptop, desktop):
    ids = [add(laptop, text) for text in ("Flaky tests.", "Use --serial.")]
    before = files(laptop)
    dream(laptop, {"op": "merge", "ids": ids, "text": "Tests."})
    sync(laptop, desktop)
    for machine in (laptop, desktop):
        machine.run("rollback")
    sync(laptop, desktop, laptop)
    assert files(laptop) == files(desktop) == before
    assert "sync" not in [revision["kind"] for revision in laptop.json("log")]


def test_merges_that_crossed_resurrect_nothing(laptop, desktop, joined, remote):
    add(laptop, "Shared.", "-g")
    sync(laptop, desktop)
    first, second = add(laptop, "First.", "-g"), add(desktop, "Second.", "-g")
    folders = [machine.store / "memory/global" for machine in (laptop, desktop)]
    heads = [git(folder, "rev-parse", "HEAD") for folder in folders]
    for machine, other, head in zip((laptop, desktop), folders[::-1], heads[::-1], strict=True):
        git(other, "push", "-qf", remote, f"{head}:refs/heads/gitmem/global")
        sync(machine)
    laptop.run("forget", "-g", first, second)
    add(desktop, "Third.", "-g")
    sync(desktop, laptop, desktop)
    assert len(git(folders[0], "merge-base", "--all", "HEAD^1", "HEAD^2").split()) == 2
    assert texts(laptop, "-g") == texts(desktop, "-g") == ["Shared.", "Third."]


def test_forgetting_everything_travels_but_a_deleted_folder_does_not(laptop, desktop):
    add(laptop, "Keep me.")
    sync(laptop, desktop)
    shutil.rmtree(desktop.store / "memory")
    assert desktop.json("status")["sync"]["behind"] == 1
    add(desktop, "Written into the void.")
    sync(desktop, laptop)
    assert texts(laptop) == texts(desktop) == ["Keep me.", "Written into the void."]
    laptop.run("forget", "--all", "--yes")
    sync(laptop, desktop)
    assert texts(desktop) == []


def test_a_push_that_loses_a_race_is_merged_and_retried(laptop, desktop, remote):
    add(laptop, "Shared.", "-g")
    sync(laptop, desktop)
    add(laptop, "The winner.", "-g")
    add(desktop, "The loser.", "-g")
    git(laptop.store / "memory/global", "push", "-q", remote, "main:refs/heads/waiting")
    # The laptop's commit lands after the desktop has fetched, and before its push is applied.
    hook(
        remote,
        "update",
        "rm hooks/update; git update-ref refs/heads/gitmem/global refs/heads/waiting",
    )
    (result, *_) = desktop.json("sync")
    assert result["status"] == "merged"
    assert [change["after"]["text"] for change in result["arrived"]] == ["The winner."]
    assert [change["after"]["text"] for change in result["left"]] == ["The loser."]


@pytest.mark.simulation
def test_eight_processes_sync_at_once_and_then_make_no_commits(joined, remote):
    group = [joined(f"m{number}") for number in range(8)]
    for machine in group:
        add(machine, f"Global, from {machine.name}.", "-g")
        add(machine, f"Project, from {machine.name}.")
    running = [machine.start("sync") for machine in group]
    assert [(process.communicate()[1], process.returncode) for process in running] == [(b"", 0)] * 8
    sync(*group)
    tips = git(remote, "for-each-ref")
    for machine in group:
        assert files(machine) == files(group[0])
        assert {result["status"] for result in machine.json("sync")} == {"unchanged"}
    assert len(texts(group[0])) == len(texts(group[0], "-g")) == 8
    assert git(remote, "for-each-ref") == tips


def test_status_counts_what_waits_in_each_direction(laptop, desktop):
    add(laptop, "One.")
    assert laptop.json("status")["sync"]["last_success"] is None
    sync(laptop, desktop)
    add(laptop, "Two.")
    add(laptop, "Three.")
    add(desktop, "Four.")
    sync(laptop)
    desktop.run("sync", "--dry-run")
    state = desktop.json("status")["sync"]
    assert (state["ahead"], state["behind"]) == (1, 2)
    sync(desktop)
    state = desktop.json("status")["sync"]
    assert (state["ahead"], state["behind"], state["last_error"]) == (0, 0, None)
    assert state["last_success"]


def test_a_rivals_life_and_a_second_dispute_are_told_in_full(laptop, desktop):
    id = add(laptop, "The cache lasts an hour.", "-g")
    sync(laptop, desktop)
    for word in ("day", "week"):
        for machine in (laptop, desktop):
            machine.run("edit", "-g", id, "--text", f"The cache lasts a {word} on {machine.name}.")
        sync(laptop, desktop, laptop)
        id = next(e["id"] for e in laptop.json("conflicts", "-g") if "laptop" in e["text"])
        assert laptop.json("blame", "-g", id)[-1]["entry"]["text"] == "The cache lasts an hour."
    merge = laptop.json("log", "-g", "--kind", "sync")[0]
    assert (merge["added"] - merge["removed"], len(laptop.json("conflicts", "-g"))) == (1, 3)


def test_a_dreams_cues_do_not_replace_those_written_elsewhere_meanwhile(laptop, desktop):
    id = add(laptop, "Push a tag to release.", "--when", "ship it; wrong")
    sync(laptop, desktop)
    laptop.run("edit", id, "--when", "ship it; go live")
    dream(desktop, {"op": "cue", "id": id, "when": "cut a build"})
    sync(laptop, desktop, laptop)
    for machine in (laptop, desktop):
        (entry,) = machine.json("list")
        assert sorted(entry["when"].split("; ")) == ["cut a build", "go live", "ship it"]
