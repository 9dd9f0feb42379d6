"""Each scope goes to its own remote and to no other."""

import pytest

from tests.sync.people import (
    ORIGIN,
    add,
    branches,
    clone,
    everything_in,
    git,
    sync,
    texts,
)  # fmt: skip

CLIENT = "https://example.com/bigclient/portal.git"


def test_without_all_only_global_memory_travels(laptop, desktop, remote):
    add(desktop, "The desktop's project.")
    sync(desktop)
    add(laptop, "Prefers tabs.", "-g")
    add(laptop, "An employer's secret.")
    assert laptop.json("remote", "add", remote)["scopes"] == ["global"]
    sync(laptop)
    assert "employer" not in everything_in(remote)
    assert texts(laptop) == ["An employer's secret."]
    assert "is not synced" in laptop.run("sync", "--project", ".", code=1).err


@pytest.mark.parametrize(
    "pattern",
    [
        "example.com/bigclient/*", "*bigclient*", "bigclient", "BigClient/portal", "portal",
        "git@example.com:bigclient/portal.git", "https://example.com/bigclient/*",
        "~/clients/*", "~/clients/", "{home}/clients", "p?rtal",
    ],
)  # fmt: skip
def test_an_excluded_project_stays_away_on_every_machine(laptop, desktop, remote, pattern):
    laptop.run("config", "set", "sync.exclude", pattern.format(home=laptop.home))
    for machine, folder in ((laptop, "clients/portal"), (desktop, "elsewhere")):
        add(machine, "Confidential.", cwd=clone(machine, machine.home / folder, CLIENT))
        add(machine, f"From {machine.name}.")
        sync(machine)
        assert len(machine.json("remote", "list")[0]["excluded"]) == 1
    assert len(texts(desktop)) == 2
    for word in ("confidential", "client", "portal"):
        assert word not in everything_in(remote).lower()


def test_a_pattern_covers_projects_that_only_another_machine_has(laptop, desktop, remote, bare):
    laptop.run("config", "set", "sync.exclude", "example.com/bigclient/*")
    sync(laptop)
    add(desktop, "Confidential.", cwd=clone(desktop, desktop.home / "portal", CLIENT))
    sync(desktop)
    git(remote, "branch", "-D", "gitmem/store")
    sync(desktop)
    assert branches(remote) == ["gitmem/store"]
    laptop.run("config", "unset", "sync.exclude")
    sync(laptop, desktop)
    assert "Confidential." in everything_in(remote)


def test_sessions_travel_on_request_and_share_their_projects_lot(laptop, desktop, remote):
    add(laptop, "Half way through the refactor.", "--session", "s1")
    client = clone(laptop, laptop.home / "portal", CLIENT)
    add(laptop, "Confidential.", "--session", "s2", cwd=client)
    laptop.run("config", "set", "sync.exclude", "portal")
    sync(laptop)
    assert "refactor" not in everything_in(remote)
    for machine in (laptop, desktop):
        machine.run("config", "set", "sync.sessions", "true")
        sync(machine)
    assert [hit["scope"] for hit in desktop.json("search", "refactor")] == ["session:s1"]
    assert "Confidential" not in everything_in(remote)


def test_a_team_shares_one_project_through_the_codes_repository(laptop, machines, remote, bare):
    code = bare("code.git")
    laptop.git("commit", "-q", "--allow-empty", "-m", "Code")
    laptop.git("push", "-q", code, "HEAD:refs/heads/main")
    main = git(code, "rev-parse", "main")
    mate = machines("mate")
    clone(mate, mate.project, ORIGIN)
    mate.git("config", "--global", "user.name", "Team Mate")
    add(laptop, "Personal.", "-g")
    add(laptop, "Personal too.", cwd=clone(laptop, laptop.home / "portal", CLIENT))
    add(laptop, "Team rule.")
    mate.spawn("add", "Team fact.")
    for machine in (laptop, mate):
        machine.run("remote", "add", code, "--project", ".")
    sync(laptop, mate, laptop)
    assert texts(laptop) == texts(mate) == ["Team fact.", "Team rule."]
    assert "Personal" not in everything_in(code)
    assert (git(code, "rev-parse", "main"), len(branches(code))) == (main, 2)
    for command in ("log", "blame"):
        assert "Team Mate on mate" in laptop.run(command).out
    laptop.run("remote", "remove", "--project", ".")
    sync(laptop)
    assert "Team" not in everything_in(remote)


@pytest.mark.parametrize(("folder", "origin"), [("api", "git@example.com:mate/api"), ("x", None)])
def test_teammates_share_a_project_that_they_know_by_different_ids(
    laptop, machines, bare, folder, origin
):
    team, mate = bare("team.git"), machines("mate")
    mate.project = clone(mate, mate.home / folder, origin)
    for machine in (laptop, mate):
        machine.run("remote", "add", team, "--project", ".")
        add(machine, f"From {machine.name}.")
    sync(laptop, mate, laptop)
    assert texts(laptop) == texts(mate) == ["From laptop.", "From mate."]
    assert len(branches(team)) == 1


def test_two_projects_on_one_team_remote_stay_apart(laptop, desktop, bare):
    team = bare("team.git")
    desktop.project = clone(desktop, desktop.home / "portal", CLIENT)
    for machine in (laptop, desktop):
        machine.run("remote", "add", team, "--project", ".")
        add(machine, f"From {machine.name}.")
    sync(laptop, desktop, laptop)
    assert (texts(laptop), texts(desktop)) == (["From laptop."], ["From desktop."])


def test_one_repository_cannot_be_both_personal_and_a_teams(laptop, remote):
    refused = laptop.run("remote", "add", remote, "--project", ".", code=1)
    assert "is already your personal remote" in refused.err


def test_a_dead_team_remote_does_not_stop_the_personal_one(laptop, tmp_path):
    add(laptop, "Global.", "-g")
    assert "nothing at" in laptop.run("remote", "add", tmp_path / "no", "--project", ".").err
    assert [result["status"] for result in laptop.json("sync", code=1)] == ["pushed", "failed"]
