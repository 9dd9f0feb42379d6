"""A project's memory follows it through renames and links, on every machine."""

from tests.sync.people import ORIGIN, add, assert_sound, clone, files, sync, texts

RENAMED = "git@example.com:shop/backend.git"


def committed(machine):
    machine.git("commit", "-q", "--allow-empty", "-m", f"Start on {machine.name}")
    return machine


def test_a_project_that_only_came_by_sync_has_a_name(laptop, machines, remote):
    add(laptop, "A fact.")
    sync(laptop)
    container = machines("container")
    container.run("remote", "add", remote, "--all")
    sync(container)
    (project,) = container.json("project", "list")
    assert (project["name"], project["origin"]) == ("api", "example.com/shop/api")
    assert texts(container, "--project", "api") == ["A fact."]


def test_a_worktree_and_a_moved_folder_find_the_synced_memory(laptop, desktop):
    add(laptop, "A fact.")
    sync(laptop, committed(desktop))
    desktop.git("worktree", "add", "-q", desktop.home / "feature")
    assert texts(desktop, cwd=desktop.home / "feature") == ["A fact."]
    assert texts(desktop, cwd=desktop.project.rename(desktop.home / "moved")) == ["A fact."]


def test_a_repository_that_gains_its_origin_joins_the_others(joined, desktop):
    laptop = committed(joined("laptop", origin=None))
    add(laptop, "From before the first push.")
    add(desktop, "From a clone.")
    sync(laptop, desktop)
    laptop.git("remote", "add", "origin", ORIGIN)
    sync(laptop, desktop)
    assert texts(desktop) == ["From a clone.", "From before the first push."]
    assert files(laptop) == files(desktop)
    assert len(desktop.json("project", "list")) == 1


def test_a_renamed_origin_is_followed_by_machines_that_still_use_the_old(laptop, desktop, joined):
    add(committed(laptop), "Before.")
    sync(laptop, desktop)
    laptop.git("remote", "set-url", "origin", RENAMED)
    assert texts(laptop) == ["Before."]
    add(desktop, "Under the old name.")
    sync(desktop, laptop, desktop)
    add(desktop, "Still under the old name.")
    fresh = joined("fresh", origin=RENAMED)
    sync(desktop, laptop, fresh)
    assert files(laptop) == files(desktop) == files(fresh)
    assert len(texts(fresh)) == 3
    assert [project["name"] for project in fresh.json("project", "list")] == ["backend"]
    for machine in (laptop, desktop, fresh):
        assert {result["status"] for result in machine.json("sync")} == {"unchanged"}


def test_a_checkout_that_never_wrote_keeps_its_memory_through_a_rename(laptop, desktop):
    add(laptop, "A fact.")
    sync(laptop, committed(desktop))
    desktop.git("remote", "set-url", "origin", RENAMED)
    assert texts(desktop) == ["A fact."]


def test_link_joins_two_memories_with_both_histories(machine):
    other = clone(machine, machine.home / "old", None)
    for folder, text in ((other, "Old."), (machine.project, "New.")):
        add(machine, text, cwd=folder)
        add(machine, "In both.", cwd=folder)
    (machine.memory().path() / "diagram.png").write_bytes(b"untracked")
    machine.run("project", "link", "old")
    assert texts(machine) == texts(machine, cwd=other) == ["In both.", "New.", "Old."]
    assert len(machine.json("log")) == 4
    (project,) = machine.json("project", "list")
    assert (project["name"], project["current"], len(project["paths"])) == ("old", True, 2)
    assert [path.read_bytes() for path in machine.store.rglob("diagram.png")] == [b"untracked"]
    assert machine.json("project", "link", "old")["rev"] is None
    assert_sound(machine)


def test_links_made_in_opposite_directions_settle_on_one_project(joined):
    laptop, desktop = joined("laptop", origin=None), joined("desktop", origin=None)
    for machine in (laptop, desktop):
        add(machine, f"From {machine.name}.")
    sync(laptop, desktop, laptop)
    ids = [machine.memory().scope.removeprefix("project:") for machine in (laptop, desktop)]
    laptop.run("project", "link", ids[1])
    desktop.run("project", "link", ids[0])
    sync(laptop, desktop, laptop, desktop)
    assert laptop.memory().scope == desktop.memory().scope
    assert files(laptop) == files(desktop)
    assert texts(laptop) == ["From desktop.", "From laptop."]
