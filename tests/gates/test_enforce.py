"""`gitmem enforce`: replay, arming, evidence and lifting."""

import pytest

from gitmem import InvalidInput
from gitmem._clients.claude_code import slug
from gitmem._format import ago
from tests import talk
from tests.cli.conftest import transcript  # noqa: F401 - a fixture
from tests.gates.conftest import FORCE, Agent, armed, stops
from tests.privacy.looking import holders

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def past(machine, session, *records, project=None):
    project = project or machine.project
    folder = machine.home / ".claude" / "projects" / slug(str(project))
    folder.mkdir(parents=True, exist_ok=True)
    start = talk.claude("user", "Go on.", sessionId=session, cwd=str(project))
    talk.write(folder / f"{session}.jsonl", start, *records)


def test_from_proposal_to_evidence(machine, transcript):  # noqa: F811
    machine.run("install", "claude-code")
    past(machine, "monday", talk.bash("git push -f origin main"), talk.bash("git push"))
    machine.run("add", FORCE)
    transcript(
        machine,
        """
        $ gitmem review
        Rules of project api could stop the calls that break them
          ab6de3cc  Never run `git push --force`.
                    Would deny `git push --force`.
                    Replay and arm it: gitmem enforce ab6de3cc
          Nothing is stopped until you arm one. With --off, you decline it.
        $ gitmem enforce ab6d --yes
          ab6de3cc  Never run `git push --force`.
                    Would deny `git push --force`.

        In 1 past conversation, with 2 calls, it would have stopped 1 call in 1 conversation:
          monday  2026-12-01  git push -f origin main

        Armed the gate of ab6de3cc, and pinned its rule. It holds from the next tool call.
        Lift it: gitmem enforce ab6de3cc --off
        $ gitmem review
        Nothing is new.
        1 past conversation is unread: `gitmem learn`
        """.replace("2026-12-01", ago(talk.user("")["timestamp"])),
    )
    for session in ("first", "second", "second"):
        Agent(machine, session).run("git push -f")
    assert "It has fired 3 times, in 2 conversations." in machine.run("enforce").out
    (gate,) = machine.json("enforce")
    assert (gate["fired"], sorted(gate["conversations"])) == (3, ["first", "second"])
    assert machine.json("blame", "ab6d")[0]["gate"] == gate
    machine.run("enforce", "ab6d", "--off")
    assert "Its gate was lifted. It has fired 3 times" in machine.run("blame", "ab6d").out
    assert machine.json("enforce") == machine.json("review") == []


def test_nothing_is_armed_without_an_answer_or_in_a_dry_run(machine, memory):
    id = memory.add(FORCE).id
    head = memory.status().rev
    assert "add --yes" in machine.run("enforce", id, "--command", "git push", code=2).err
    assert machine.json("enforce", id, "--command", "git push", "--dry-run")["dry_run"]
    assert "nothing was armed" in machine.run("enforce", id, "--dry-run", "--yes").out
    assert (memory.status().rev, stops(machine)) == (head, False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--command", "a | b"], "not one plain command"),
        (["--needs", "make"], "only need a command before another"),
        (["--write", "a", "--needs", "make"], "only need a command before another"),
        (["--command", "make", "--needs", "make"], "cannot need itself"),
        (["--command", f"login --token {TOKEN}"], "what is redacted"),
        (["--command", "x " * 300], "more than 500 characters"),
        (["--command", "make", "--off"], "--off lifts the whole gate"),
        (["--command", "make", "--session", "s1"], "cannot have a gate"),
        ([], "no gate is proposed"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(machine, memory, flags, cause):
    id = memory.add("Be careful.").id
    head = memory.status().rev
    result = machine.run("enforce", id, *flags, "--yes", code=None)
    assert result.code
    assert cause in result.err
    assert "hint: " in result.err
    assert memory.status().rev == head


def test_a_replay_follows_writes_and_checks_and_hides_secrets(machine, memory):
    id = memory.add("Lint before you commit.").id
    edit, commit = (
        talk.tool("Edit", file_path=str(machine.project / "a.py")),
        talk.bash("git commit"),
    )
    past(
        machine,
        "a",
        edit,
        talk.bash("make lint"),
        commit,
        edit,
        talk.bash(f"git commit -m {TOKEN}"),
    )
    past(machine, "b", edit, talk.bash("make lint | tail"), commit, talk.bash("npx git commit"))
    past(machine, "elsewhere", commit, project=machine.home / "web")
    flags = ("--command", "git commit", "--needs", "make lint", "--dry-run")
    replay = machine.json("enforce", id, *flags)["replay"]
    assert [replay[key] for key in ("conversations", "calls", "stopped")] == [2, 9, 2]
    assert TOKEN not in str(replay)
    assert "`npx git commit` does not fit" in replay["notes"][0]
    assert "For 1 of them the check had run" in replay["notes"][1]


def test_a_global_gate_is_replayed_on_every_project(machine):
    (other := machine.home / "web").mkdir()
    machine.memory(project=other).add("It is a website.")
    past(machine, "a", talk.bash("sudo ls"))
    past(machine, "b", talk.bash("sudo ls"), project=other)
    id = machine.memory("global").add("No root.").id
    shown = machine.json("enforce", id, "-g", "--command", "sudo", "--dry-run")
    assert shown["replay"]["stopped_in"] == 2


def test_only_what_was_shown_is_armed(memory):
    id = memory.add(FORCE).id
    shown = memory.enforce(id, dry_run=True)
    memory.add("Something else.")
    memory.edit(id, text="Never run `git push`.")
    with pytest.raises(InvalidInput, match="has changed since you looked"):
        memory.enforce(id, base=shown.base)


def test_a_whole_path_is_stored_so_that_it_fits_on_another_machine(machine, memory):
    id = memory.add("Hands off.").id
    globs = ("--write", machine.project / "dist", "--write", machine.home / ".zshrc")
    assert machine.json("enforce", id, *globs, "-y")["gate"]["writes"] == ["/dist", "~/.zshrc"]
    assert stops(machine, "echo x >> ~/.zshrc")
    assert stops(machine, "touch dist/a")


def test_the_pin_goes_with_the_gate_unless_it_was_there_before(memory):
    plain, pinned = memory.add("A.").id, memory.add("B.", pin=True).id
    for id in (plain, pinned):
        memory.enforce(id, command="a")
        assert "earlier gate: command a" in memory.enforce(id, command="b").notes[0]
        assert memory.get(id).pinned
        with pytest.raises(InvalidInput, match="has a gate"):
            memory.edit(id, pin=False)
        assert memory.enforce(id, off=True).status == "lifted"
        assert memory.enforce(id, off=True).status == "unchanged"
    assert [each.pinned for each in memory.entries()] == [False, True]


def test_a_rollback_lifts_it_and_keeps_later_work(machine, memory):
    id = memory.add(FORCE).id
    rev = memory.enforce(id).rev
    memory.edit(id, text="Never run `git push --force`: it loses work.", when="force push")
    undone = memory.rollback(rev).rev
    assert (memory.get(id).pinned, memory.get(id).when) == (False, "force push")
    assert not stops(machine)
    memory.rollback(undone)
    assert stops(machine)
    memory.rollback(memory.enforce(id, off=True).rev)
    assert stops(machine)


def test_it_stays_through_a_move_and_long_metadata_is_refused_and_not_dropped(machine, memory):
    id = armed(memory, command=["git push --force", "x" * 400])
    memory.edit(id, topic="git", paths=["d" * 990], when="c" * 400)
    with pytest.raises(InvalidInput, match="too long together"):
        memory.edit(id, when="c" * 500, type="t" * 60, expires="2099-01-01")
    assert stops(machine)


def test_a_purge_reaches_the_record_of_firings(machine, memory, agent):
    id = armed(memory, command=["git push --force", "deploy atlantis"])
    agent.run(f"git push -f https://x:{TOKEN}@example.com/a.git bluebird")
    agent.run("deploy atlantis")
    assert holders(TOKEN, machine.store) == []
    assert holders("bluebird", machine.store)
    for text in ("bluebird", "atlantis"):
        memory.purge(text=text)
        assert holders(text, machine.store) == []
    assert memory.gates()[0].fired == 2
    assert stops(machine)
    assert not stops(machine, "deploy staging")
    memory.purge(id)
    assert holders(id, machine.store / "state" / "given", machine.store / "cache") == []
    assert not stops(machine)


def test_the_inbox_has_a_few_proposals_and_none_that_was_declined(machine, memory):
    ids = [memory.add(f"Never run `git reset --hard v{n}`.").id for n in range(7)]
    (group,) = memory.review()
    assert (group.state, len(group.gates)) == ("proposed", 5)
    assert "7 in all" in group.notes[0]
    assert memory.enforce(ids[0], off=True).status == "declined"
    assert [gate.entry.id for gate in memory.gates()] == ids[1:]
    assert memory.enforce(ids[0]).status == "armed"
