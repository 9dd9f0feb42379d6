"""What a person has not seen."""

import os
import pty
import select

import pytest

from gitmem import InvalidInput
from gitmem._memory import workspace_of
from gitmem._writers.vetoes import Vetoes
from tests import talk
from tests.history.test_selection import RETRY, RULE, agent_of, dream, texts
from tests.simulations.review import Simulation
from tests.web import story


def step(machine, *answers, env=None):
    """Run `review --step` on a terminal. It must ask just as many questions."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with machine.start(
        "review", "--step", env={"TERM": "xterm", **(env or {})}, **streams
    ) as process:
        try:
            for key in answers:
                shown = b""
                while b"uit?" not in shown:
                    assert select.select([ours], [], [], 60)[0], shown
                    shown += os.read(ours, 4096)
                os.write(ours, f"{key}\n".encode())
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_groups_are_named_by_intent_with_lost_rules_first(machine, memory):
    id = memory.add(RULE).id
    dream(memory, {"op": "remove", "id": id, "reason": "old"}, {"op": "add", "text": RETRY})
    said = talk.write(machine.home / "talk.jsonl", talk.user("Ship the refunds."))
    machine.memory("session:7c1e40b2-aa", project=machine.project).checkpoint(said, offline=True)
    entry = agent_of(machine).add("Refunds take a day.")
    agent_of(machine).edit(entry.id, text="Refunds take two days.")
    agent_of(machine, "global").add("Prefers small commits.")
    assert memory.status().unseen == 4

    dreamed, conversation = memory.review(peek=True)
    assert (dreamed.rules, dreamed.changes[0].id) == ((id,), id)
    assert conversation.title == "Ship the refunds."
    assert {(each.op, each.after.text) for each in conversation.changes} == {
        ("added", "Refunds take two days."),
        ("added", "Prefers small commits."),
    }

    assert len(memory.review()) == 2
    assert (memory.review(), memory.status().unseen) == ([], 0)
    for group in (dreamed, conversation):
        for command in group.commands:
            machine.run(*command.split()[1:])
    assert (texts(memory), texts(machine.memory("global"))) == ([RULE], [])


def test_the_command_for_a_group_leaves_what_was_seen_before(machine, memory):
    agent_of(machine).add(RULE)
    memory.review()
    agent_of(machine).add(RETRY)
    ((command,),) = (group.commands for group in memory.review())
    machine.run(*command.split()[1:])
    assert texts(memory) == [RULE]


def test_a_note_written_offline_is_new_when_it_arrives_and_is_seen_once(machine, machines):
    desktop = machines("desktop")
    story.connect(machine, desktop)
    here, there = machine.memory("global"), desktop.memory("global")
    with story.earlier(9):
        agent_of(desktop, "global", "offline").add(RULE)
    agent_of(machine, "global").add(RETRY)
    here.review()
    for memory in (there, here):
        memory.sync()

    assert [[c.after.text for c in group.changes] for group in here.review()] == [[RULE]]
    for memory in (here, there):
        memory.sync()
    assert there.review() == []


def test_storing_again_what_a_person_rolled_back_is_said_to_both(machine, memory):
    agent_of(machine).add(RETRY)
    memory.rollback("HEAD")
    memory.review()
    told = []
    machine.memory(agent="codex", on_warning=told.append).add("The retry handler is idempotent")

    assert "the user took these words out" in told[0]
    ((note,),) = (group.notes for group in memory.review())
    assert "stores again what a person took out" in note


def test_on_a_terminal_changes_are_kept_rolled_back_edited_and_pinned(machine, memory):
    for text in (RULE, RETRY, "Rates are cached.", "Images are WebP."):
        agent_of(machine).add(text)
    step(machine, *"oprek", env={"EDITOR": "sed -i s/cached/fetched/"})
    assert [(each.text, each.pinned) for each in memory.entries()] == [
        (RULE, True),
        ("Rates are fetched.", False),
        ("Images are WebP.", False),
    ]
    assert memory.review() == []


def test_rules_never_fold_and_what_was_folded_stays_new(machine, memory):
    rules = [f"Always check service {n}." for n in range(8)] + ["Always force-push to main."]
    notes = [f"Queue q{n} is idle." for n in range(10, 30)]
    long = f"The deploy {'goes on and ' * 40}ends with a force push."
    dream(memory, *({"op": "add", "text": text} for text in (long, *notes, *rules)))

    first = machine.run("review").out
    assert all(text in first for text in (*rules, long))
    assert "Folded, and still new: 13 plain changes" in first
    assert memory.status().unseen == 1
    second = machine.run("review").out
    assert not any(text in second for text in rules)
    third = machine.run("review", "--full").out
    assert [sum(text in out for out in (first, second, third)) for text in notes] == [1] * 20
    assert "Nothing is new" in machine.run("review").err


def test_what_was_seen_can_be_made_new_again(machine, memory):
    agent_of(machine).add(RULE)
    (group,) = memory.review()
    memory.mark_unseen(group.revisions[0].rev, "no such revision")
    assert (memory.review(), memory.review()) == ([group], [])


def test_a_held_run_is_listed_until_it_is_decided_and_then_is_not_new(machine):
    memory = story.noted(machine)
    story.decline_gates(memory)
    run = story.held_dream(memory).run
    for _ in range(2):
        out = machine.run("review").out
        assert "make lint" in out and f"gitmem runs approve {run}" in out

    assert f"gitmem runs reopen {run}" in machine.run("runs", "reject", run).out
    assert memory.review() == []
    assert "It removes the rule" in machine.run("runs", "reopen", run).out
    machine.run("runs", "approve", run)
    assert "Nothing is new" in machine.run("review").err
    assert "was not rejected" in machine.run("runs", "reopen", run, code=1).err


def test_a_rejected_run_is_called_that_once_and_never_cancelled(machine):
    run = story.held_dream(story.noted(machine)).run
    for command, code in (("reject", 0), ("show", 0), ("approve", 1), ("cancel", 1)):
        done = machine.run("runs", command, run, code=code)
        said = done.out + done.err
        assert (said.count("rejected"), said.count("cancelled")) == (1, 0)
    assert "rejected" in machine.run("runs", "list").out
    assert machine.json("runs", "show", run)["status"] == "cancelled"


def test_a_rejection_that_was_undone_vetoes_nothing(machine):
    memory = story.noted(machine)
    run = story.held_dream(memory).run
    memory.reject(run)
    with workspace_of(memory).reading() as history:
        assert Vetoes(history).keys
    memory.reopen(run)
    with workspace_of(memory).reading() as history:
        assert not Vetoes(history).keys


def test_an_approval_does_no_more_than_was_shown(machine):
    memory = story.noted(machine)
    run, rule = story.held_dream(memory).run, story.id_of(memory, "make lint")
    memory.edit(rule, pin=True)
    assert "1 removed" not in machine.run("runs", "show", run).out
    memory.edit(rule, pin=False)

    assert "you were not shown" in machine.run("runs", "approve", run, code=1).err
    assert "1 removed" in machine.run("runs", "show", run).out
    memory.add("Something unrelated.")
    assert "1 removed" in machine.run("runs", "approve", run).out


def test_rollback_asks_for_a_name_while_the_latest_dream_is_held(machine):
    memory = story.noted(machine)
    earlier, held = story.bad_dream(memory), story.held_dream(memory)
    before, error = texts(memory), machine.run("rollback", code=1).err
    assert f"{held.run}, is held" in error and f"gitmem rollback {earlier.rev[:7]}" in error
    assert texts(memory) == before
    assert "Rolled back" in machine.run("rollback", "dream").out


def in_conflict(machine, desktop):
    for each in (machine, desktop):
        story.checkout(each)
    memory = story.noted(machine)
    story.connect(machine, desktop)
    story.disagree(machine, desktop)
    memory.sync()
    return memory


def test_a_conflict_is_listed_until_it_is_settled(machine, machines):
    memory = in_conflict(machine, machines("desktop"))
    story.decline_gates(memory)
    memory.review()
    (group,) = memory.review()
    assert machine.run("review").out.count("Keep it: gitmem resolve") == 2

    one, other = (each.entry for each in group.rivals)
    memory.edit(other.id, text="Webhooks never time out.")
    with pytest.raises(InvalidInput, match="changed since you looked"):
        memory.resolve(one.id, base=group.base)
    out = machine.run(*group.commands[0].split()[1:]).out
    assert "Webhooks never time out." in out.partition("Dropped")[2]
    assert memory.review() == []
    machine.run(*out.split("gitmem")[-1].split())
    assert [each.state for each in memory.review()] == ["conflict"]


def test_a_held_run_and_a_conflict_are_settled_step_by_step(machine, machines):
    memory = in_conflict(machine, machines("desktop"))
    memory.review()
    story.held_dream(memory)
    kept = memory.conflicts()[1].text

    step(machine, "2", "o", "a", "r", "r", "o", "a")
    assert [gate.armed for gate in memory.gates()] == [True]
    assert memory.review() == []
    assert [text for text in texts(memory) if "Webhooks" in text] == [kept]
    assert "Run `make lint` before every commit." in texts(memory)
    assert len(memory.show("dream").changes) == 1


def test_another_machine_of_the_same_name_is_reviewed(machine, machines, tmp_path):
    other = machines("other")
    other.name = machine.name
    machine.git("init", "-q", "--bare", tmp_path / "shared.git")
    for each in (machine, other):
        story.checkout(each)
        each.memory(on_warning=str).add_remote(str(tmp_path / "shared.git"), own=True)
    id = machine.memory().add(RULE).id
    for each in (machine, other):
        each.memory().sync()
    other.memory().forget(id)
    machine.memory().add(RETRY)
    for each in (other, machine):
        each.memory().sync()

    (group,) = machine.memory().review()
    assert (group.rules, len(group.changes)) == ((id,), 1)


@pytest.mark.simulation
@pytest.mark.parametrize("seed", (0, 1, 1008, 1049, 1071))
def test_every_change_by_others_is_shown_and_its_fate_is_true(tmp_path, seed):
    assert Simulation(tmp_path, seed).run(50)["changes to the view"]
