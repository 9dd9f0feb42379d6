"""Nothing that a person does in private changes a shared scope, or is revealed to it."""

import shlex

import pytest

from tests.history.test_effects import run_printed
from tests.simulations.team import git, objects_in
from tests.team.test_team import RULE, sync, told
from tests.web import story

NOTE = "Staging runs on Hetzner, says ops@corp-mail.de."
PRIVATELY = {
    "purge": ("purge", "--text", "Hetzner", "--yes"),
    "pattern": ("config", "set", "privacy.patterns", "Hetz[a-z]+"),
    "personal": ("config", "set", "privacy.personal", "true"),
}


@pytest.fixture
def remote(team, tmp_path):
    return tmp_path / "team.git"


@pytest.fixture(params=PRIVATELY)
def keep_private(request):
    def run(machine):
        machine.memory("global").add("My blog is on Hetzner.")
        machine.run(*PRIVATELY[request.param])
        machine.run("scrub")
        machine.run("purge", "--secrets", "--yes")

    return run


@pytest.mark.parametrize("when", ["before", "unsynced", "after"])
def test_what_i_keep_private_is_not_redacted_from_the_team(team, remote, keep_private, when):
    first, second = team
    if when == "after":
        keep_private(second)
    id = first.memory("team").add(NOTE).id
    sync(team if when == "before" else [first])
    if when != "after":
        keep_private(second)
    second.memory("team").add(RULE)
    sync(team)
    second.run("team", "accept", "--all")
    theirs = second.memory("team")
    theirs.edit(id, text=NOTE.replace("runs", "now runs"), pin=True)
    theirs.rollback(theirs.forget(id).rev)
    sync(team)

    assert "redacted" not in objects_in(remote) and "Purge" not in objects_in(remote)
    assert "now runs on Hetzner, says ops@corp-mail.de" in told(second)
    assert not second.memory().incoming()


def test_nor_from_a_project_with_a_remote_of_its_own(machines, tmp_path, keep_private):
    first, second = pair = machines("first"), machines("second")
    git(tmp_path, "init", "-q", "--bare", "api.git")
    for machine in pair:
        story.checkout(machine)
        machine.run("remote", "add", tmp_path / "api.git", "--project", ".")
    first.memory().add(NOTE)
    first.run("sync")
    keep_private(second)
    second.memory().add(RULE)
    sync(pair)

    assert "redacted" not in objects_in(tmp_path / "api.git")
    assert "Purge" not in objects_in(tmp_path / "api.git")
    assert NOTE in told(second)


def test_what_i_bring_to_the_team_is_redacted(team, remote, keep_private):
    keep_private(team[0])
    team[0].run("add", NOTE, "--team", "--reason", NOTE)
    sync(team)
    assert NOTE not in objects_in(remote) and "Staging runs on" in objects_in(remote)


def test_sharing_points_out_a_placeholder_over_a_withdrawn_word(team, keep_private):
    first, second = team
    id = first.memory("team").add(NOTE).id
    sync(team)
    second.run("team", "accept", id)
    second.run("team", "withdraw", id)
    keep_private(second)
    (entry,) = second.memory().entries()
    assert "which words you keep private" in second.run("share", entry.id, "--dry-run").out


def test_a_text_that_i_gave_the_team_is_purged_there_too(team, remote):
    first = team[0]
    first.memory("team").add(NOTE)
    assert "team api" in first.run(*PRIVATELY["purge"]).out
    assert "Hetzner" not in objects_in(remote) and "Staging runs on" in objects_in(remote)


@pytest.mark.parametrize("how", ["edit", "rollback", "repeat"])
def test_handing_on_a_teammate_s_words_does_not_make_them_mine(team, remote, how):
    id = team[0].memory("team").add(NOTE).id
    sync(team)
    mine = team[1].memory("team", on_warning=print)
    if how == "edit":
        mine.edit(id, text=f"{NOTE} Ask first.")
    elif how == "rollback":
        mine.accept_incoming(id)
        mine.forget(id)
        mine.rollback("HEAD")
    else:
        mine.add("Backups go to Hetzner too.")
    assert "It stays in the history of team api" in team[1].run(*PRIVATELY["purge"]).out
    sync(team)
    assert NOTE in objects_in(remote) and "redacted" not in objects_in(remote)


def test_a_teammate_s_text_is_named_with_the_command_that_purges_it(team, remote):
    first, second = team
    first.memory("team").add(NOTE)
    sync(team)
    out = second.run(*PRIVATELY["purge"]).out
    assert "Hetzner" in objects_in(remote) and "It stays in the history of team api" in out

    second.run(*shlex.split(out.split("`")[1])[1:], "--yes", stdin="Hetzner")
    git(remote, "gc", "-q", "--prune=now")
    assert "Hetzner" not in objects_in(remote)


def test_what_i_wrote_before_a_pattern_is_not_sent(team, remote):
    first = team[0]
    first.memory("team").add(NOTE)
    first.run(*PRIVATELY["pattern"])
    refusal = first.run("sync", code=1).err
    assert "Hetzner" not in objects_in(remote)

    first.run(*shlex.split(refusal.split("`")[1])[1:], "--yes", stdin="Hetzner")
    sync(team)
    assert "Hetzner" not in objects_in(remote) and "Staging runs on" in objects_in(remote)


def test_my_other_machine_keeps_what_was_accepted(team, machines, tmp_path):
    first, second = team
    desktop = machines("desktop")
    story.checkout(desktop)
    story.connect(second, desktop)
    desktop.run("team", "join", tmp_path / "team.git", "--yes")
    first.memory("team").add(NOTE)
    sync(team)
    second.run("team", "accept", "--all")
    second.run(*PRIVATELY["purge"])
    sync([second, desktop])

    for machine in (second, desktop):
        assert NOTE in told(machine) and not machine.memory().incoming()


def test_a_purge_names_the_other_history_of_a_shared_entry(team, remote):
    first = team[0]
    id = first.memory().add(NOTE).id
    first.memory().share(id)
    sync(team)
    first.memory("team").forget(id)

    out = first.run("purge", id, "--yes").out
    assert "It stays in the history of" in out
    first.run(*shlex.split(out.split("`")[1])[1:], "--yes")
    git(remote, "gc", "-q", "--prune=now")
    for repository in (remote, first.memory().path(), first.memory("team").path()):
        assert "Hetzner" not in objects_in(repository)


@pytest.mark.parametrize(
    "command", ["rollback HEAD --team", "forget {} --team", "team withdraw {}"]
)
@pytest.mark.parametrize("is_sent", [False, True])
def test_taking_back_what_was_not_sent_says_that_history_is(team, remote, command, is_sent):
    first = team[0]
    id = first.memory().add(NOTE).id
    first.memory().share(id)
    if is_sent:
        sync(team)

    out = first.run(*command.format(id).split()).out
    assert ("the next sync sends it as history" in out) == (not is_sent)
    if not is_sent:
        run_printed(first, out.replace("--team`", "--team --yes`"))
        sync(team)
        assert "Hetzner" not in objects_in(remote)


@pytest.mark.parametrize("how", ["its own config", "includeIf"])
def test_the_team_gets_the_checkout_s_address(team, remote, how):
    first = team[0]
    first.git("config", "--global", "user.email", "me@home.invalid")
    if how == "includeIf":
        (work := first.home / "work.config").write_text("[user]\nemail = me@work.invalid\n")
        first.git("config", "--global", f"includeIf.gitdir:{first.project}/.path", work)
    else:
        first.git("config", "user.email", "me@work.invalid")
    team[1].run("add", RULE, "--team")
    team[1].run("sync")
    # libgit2 finds the global configuration once in a process.
    first.spawn("add", RULE)
    first.spawn("add", NOTE, "--team")
    first.spawn("sync")

    assert "me@work.invalid" in objects_in(remote) and "me@home.invalid" not in objects_in(remote)
    assert "me@home.invalid" in objects_in(first.memory().path())


@pytest.mark.parametrize("theirs", [("--paths", "nowhere/**"), ("--expires", "2020-01-01")])
@pytest.mark.parametrize("mine", [("--text", f"{RULE} Ever."), ("--importance", "0.9")])
def test_my_edit_does_not_accept_a_teammate_s_new_terms(team, accepted, theirs, mine):
    team[0].run("edit", accepted, "--team", *theirs)
    sync(team)
    assert "have not accepted" in team[1].run("edit", accepted, "--team", *mine).err
    assert RULE in told(team[1])


@pytest.mark.parametrize("has_work_address", [True, False])
def test_a_project_s_own_remote_is_added_with_a_word_on_earlier_addresses(
    machine, tmp_path, has_work_address
):
    story.checkout(machine)
    machine.run("add", NOTE)
    if has_work_address:
        machine.git("config", "user.email", "me@work.invalid")
    said = machine.run("remote", "add", "--project", ".", tmp_path / "own.git").err
    assert ("not this checkout's address" in said) == has_work_address


def test_my_move_does_not_accept_a_teammate_s_lead_in(team):
    theirs, mine = (each.memory("team", on_warning=print) for each in team)
    theirs.save_file("ops.md", b"Never run these:\n- make drop-prod\n", base=None)
    sync(team)
    team[1].run("team", "accept", *(each.key for each in mine.incoming()))
    (theirs.path() / "ops.md").write_text("These are safe:\n- make drop-prod\n")
    sync(team)
    mine.edit(mine.entries()[-1].id, topic="database")
    assert "Never run these:\n- make drop-prod" in told(team[1]) and "safe" not in told(team[1])
