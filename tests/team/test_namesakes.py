"""Two projects of one name share a team's memory only if a person says that they are one."""

import shlex

import pytest

from tests.cli.test_process import on_terminal
from tests.releases import LATEST
from tests.sync.people import add, branches, clone, everything_in, failure, git, sync, texts

SHOP, BILLING, FORK = (f"example.com/{owner}/api" for owner in ("shop", "billing", "me"))
OURS, THEIRS = "The shop deploys on Mondays.", "Billing never deploys in December."


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "team.git")
    return tmp_path / "team.git"


@pytest.fixture
def member(machines, remote):
    def make(name, origin):
        machine = machines(name)
        clone(machine, machine.project, origin and f"https://{origin}.git")
        machine.join = lambda *flags, **more: machine.run(
            "team", "join", remote, "--yes", *flags, **more
        )
        return machine

    return make


@pytest.fixture
def shop(member):
    (machine := member("shop", SHOP)).join()
    write(machine, OURS)
    return machine


@pytest.fixture
def billing(member, shop):
    (machine := member("billing", BILLING)).join("--separate")
    return machine


def write(machine, text):
    add(machine, text, "--team")
    sync(machine)


def held(machine):
    return texts(machine, "--team")


def follow(machine, hint, number):
    return machine.run(*shlex.split(hint.split("`")[1::2][number])[1:], "--yes", cwd=machine.home)


@pytest.mark.parametrize(("answer", "gets"), [(0, [OURS]), (1, [])])
def test_with_no_terminal_it_refuses_and_gives_both_commands(member, shop, remote, answer, gets):
    other, before = member("other", BILLING), everything_in(remote)
    refusal = other.join(code=1).err
    assert SHOP in refusal and everything_in(remote) == before
    assert not other.json("remote", "list") and not list(other.store.glob("memory/*/*"))
    follow(other, refusal, answer)
    assert held(other) == gets


@pytest.mark.parametrize(("typed", "gets"), [(b"s\ny\n", [OURS]), (b"d\n", []), (b"q\n", None)])
def test_on_a_terminal_it_asks(member, shop, remote, typed, gets):
    other = member("other", BILLING)
    assert SHOP in on_terminal(other, "team", "join", remote, typed=typed)
    assert (held(other) if other.json("remote", "list") else None) == gets


def test_a_different_project_stays_apart_for_everybody(member, shop, billing, remote):
    (mate := member("mate", BILLING)).join()
    write(billing, THEIRS)
    write(mate, "Billing squashes.")
    (late := member("late", SHOP)).join()
    for file in billing.store.glob("state/sync/*.json"):
        file.unlink()
    sync(shop, billing, mate, late)
    assert held(shop) == held(late) == [OURS]
    assert held(billing) == held(mate) == [THEIRS, "Billing squashes."]


def test_a_fork_is_asked_once(member, shop, billing, remote):
    fork = member("fork", FORK)
    assert SHOP in (refusal := fork.join(code=1).err) and BILLING in refusal
    fork.join("--same-as", "git@example.com:shop/api.git")
    (second := member("second", FORK)).join()
    write(second, "From the fork.")
    sync(shop, fork, billing)
    assert held(shop) == held(fork) == ["From the fork.", OURS]
    assert held(billing) == [] and len(branches(remote)) == 2


@pytest.mark.parametrize(("answer", "gets"), [(0, [THEIRS, OURS]), (1, [THEIRS])])
def test_if_both_joined_an_empty_repository_the_later_sync_asks(member, remote, answer, gets):
    shop, other = member("shop", SHOP), member("other", BILLING)
    shop.join()
    other.join()
    write(shop, OURS)
    add(other, THEIRS, "--team")
    hint = failure(other)["hint"]
    assert held(other) == [THEIRS] and THEIRS not in everything_in(remote)
    follow(other, hint, answer)
    sync(other, shop)
    assert held(other) == gets and (THEIRS in held(shop)) == (OURS in gets)


def test_with_no_origin_it_is_asked_only_if_there_are_two(member, shop):
    (first := member("first", None)).join()
    assert held(first) == [OURS]
    member("billing", BILLING).join("--separate")
    assert BILLING in member("second", None).join(code=1).err


def test_projects_that_came_to_share_can_part(member, shop, remote):
    (first := member("first", BILLING)).join("--same-as", SHOP)
    (second := member("second", BILLING)).join()
    assert "team leave" in first.join("--separate", code=1).err
    first.run("team", "leave")
    first.join("--separate")
    write(first, THEIRS)

    hint = failure(second)["hint"]
    second.run(*shlex.split(hint.split("`")[1])[1:])
    follow(second, hint, 1)
    sync(shop, first, second)
    assert held(first) == held(second) == [THEIRS] and held(shop) == [OURS]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--same-as", "example.com/nobody/api"], "holds no memory of"),
        (["--same-as", ""], "holds no memory of"),
        (["--same-as", SHOP, "--separate"], "contradict"),
        (["--same-as", SHOP], "has a team memory there already"),
    ],
)
def test_an_answer_that_cannot_hold_changes_nothing(billing, remote, flags, cause):
    before = everything_in(remote)
    assert cause in billing.join(*flags, code=1).err
    sync(billing)
    assert everything_in(remote) == before and held(billing) == []


def test_a_script_may_always_give_its_answer(member, shop, billing, remote):
    before = everything_in(remote)
    billing.join("--separate")
    member("late", SHOP).join("--same-as", SHOP)
    member("mate", BILLING).join("--separate")
    assert everything_in(remote) == before


def test_the_release_syncs_and_does_not_take_in_the_other_project(member, billing, remote, release):
    write(billing, THEIRS)
    old = member("old", SHOP)
    for call in (["team", "join", remote, "--yes"], ["add", "From old.", "--team"], ["sync"]):
        old.spawn(*call, env=release(LATEST))
    sync(billing)
    assert held(old) == ["From old.", OURS] and held(billing) == [THEIRS]
