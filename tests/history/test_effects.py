"""A change is shown by what it does to agents, and its fate by what they get now."""

import shlex

import pytest

from gitmem import InvalidInput
from tests.history.test_selection import RETRY, RULE, agent_of, dream, texts
from tests.web import story

NEW = "Migrations may run anywhere."
GUIDE = """\
---
description: deploys
---
# Deploys

## Commands

Never run these:
- make drop-prod
- make wipe

## Notes
- The cluster is small.
"""


def save(memory, text, file="deploys.md"):
    (memory.path() / file).write_text(text)
    return memory.reconcile()


def run_printed(machine, text):
    """Run the last command that a text names between backticks."""
    return machine.run(*shlex.split(text.split("`")[-2])[1:])


@pytest.mark.parametrize("by", ["add", "dream", "hand edit"])
def test_an_entry_that_supersedes_a_rule_shows_both_everywhere(machine, memory, by):
    old = memory.add(RULE, type="rule").id
    if by == "add":
        agent_of(machine).add(NEW, supersedes=old)
    elif by == "dream":
        dream(memory, {"op": "add", "text": NEW, "supersedes": old})
    else:
        save(memory, f"- {NEW} <!-- gitmem: supersedes={old[:8]} -->\n", "other.md")
    agent_of(machine, "global", "later").add("Likes short answers.")

    first, _ = memory.review(peek=True)
    ((change,),) = [first.changes]
    assert first.rules == (change.id,)
    assert [(each.id, each.effect) for each in change.side_effects] == [(old, "superseded")]
    for command in ("review", "diff", "show", "log -p -n 1", "diff --since yesterday --kind "):
        words = command.split() + [first.revisions[0].kind] * command.endswith(" ")
        if by == "hand edit" and command.endswith(" "):
            continue
        out = machine.run(*words).out
        assert NEW in out and f"{old[:8]}  rule: {RULE}" in out.partition("agents lose")[2], command
    assert "(1 rule superseded)" in machine.run("log", "-n", "1").out
    for command in (["list"], ["blame"], ["blame", old]):
        assert f"not in force: {change.id[:8]} supersedes it" in machine.run(*command).out


def test_a_removal_shows_the_entry_that_comes_back(machine, memory):
    old = memory.add(RULE).id
    new = memory.add(NEW, supersedes=old).id
    agent_of(machine).forget(new)
    out = machine.run("review").out
    assert RULE in out.partition("back in force, so agents get")[2]


def test_dropping_what_had_lapsed_is_no_lost_rule(memory):
    memory.add(NEW, supersedes=memory.add(RULE).id)
    memory.review()
    memory.dream(offline=True)
    (group,) = memory.review()
    (removal,) = (each for each in group.changes if each.op == "removed")
    assert removal.before.out_of_force and group.rules == ()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Never run these:", "Always run these:", 'was under "Never run these:"'),
        ("Never run these:\n", "", 'was under "Never run these:"; no longer a rule'),
        ("description: deploys", "paths: legacy/**", "paths set to legacy/**"),
        ("description: deploys", "trigger: manual", "now given only on request"),
        ("# Deploys", "# Old deploys", "moved here from Deploys > Commands"),
        ("these:\n-", "these:\n\n<!-- gitmem: break -->\n\n-", 'was under "Never run these:"'),
        (
            "# Deploys\n",
            "# ADR 3: Deploys\n\n**Status:** Superseded by ADR 4\n",
            "no longer in force",
        ),
    ],
)
def test_an_edit_shows_the_entries_whose_meaning_it_changed(machine, memory, old, new, said):
    save(memory, GUIDE)
    memory.review()
    save(memory, GUIDE.replace(old, new))

    assert memory.review(peek=True)[0].rules
    for command in ("review", "diff", "show"):
        out = machine.run(command).out.replace("deploys.md: ", "")
        assert all(words in out for words in ("make drop-prod", "make wipe", said)), out


def test_a_side_effect_is_rolled_back_with_its_cause(machine, memory):
    old = memory.add(RULE).id
    new = memory.add(NEW, supersedes=old).id
    error = machine.run("rollback", "HEAD", "--entry", old, code=1).err
    assert new[:8] in error
    assert "1 removed, 1 back in force" in run_printed(machine, error).out


def test_what_only_a_merge_did_is_reviewed(machine, machines):
    desktop = machines("desktop")
    here, there = machine.memory("global"), desktop.memory("global")
    save(here, "Safe to run:\n- make test\n")
    story.connect(machine, desktop)
    here.review()
    here.save_file("deploys.md", b"Safe to run:\n- make test\n- make lint\n", base=here.show().rev)
    save(there, "Never run:\n- make test\n")
    for memory in (there, here):
        memory.sync()

    assert here.status().unseen == 2
    out = machine.run("review").out.partition("A sync combined")[2]
    assert "Never run: > make lint" in out and 'was under "Safe to run:"' in out
    assert [group.state for group in here.review()] == ["proposed"]


def fates(memory, rev):
    return {(c.after or c.before).text: c.fate.name for c in memory.show(rev).changes}


def test_rivals_are_in_conflict_and_can_still_be_rolled_back(machine, machines):
    desktop = machines("desktop")
    here, there = machine.memory("global"), desktop.memory("global")
    id = here.add("Webhooks time out after 10 seconds.").id
    story.connect(machine, desktop)
    bad = dream(here, {"op": "update", "id": id, "text": "Webhooks time out after 15 seconds."})
    agent_of(desktop, "global").edit(id, text="Webhooks time out after 30 seconds.")
    for memory in (there, here):
        memory.sync()

    conflict, *new = here.review(peek=True)
    assert [each.revision.machine for each in conflict.rivals] in (
        ["laptop", "desktop"],
        ["desktop", "laptop"],
    )
    assert [(c.fate.name, g.gone) for g in new for c in g.changes] == [("in conflict", ())] * 2
    outcome = here.rollback(bad)
    assert outcome.notes == ()
    assert (texts(here), here.conflicts()) == (["Webhooks time out after 30 seconds."], [])
    assert fates(here, bad) == {"Webhooks time out after 15 seconds.": "rolled back"}


def test_only_the_row_that_was_rolled_back_says_so(machine, memory):
    words = ("One.", "Two.", "Three.", "Four.", "Five.")
    bad = dream(memory, *({"op": "add", "text": text} for text in words))
    one, two, three, four, _ = (story.id_of(memory, text) for text in words)
    agent_of(machine).forget(two)
    agent_of(machine).edit(three, text="Three, or so.")
    memory.edit(four, expires="2001-01-01")
    memory.rollback(bad, entries=[one])

    assert list(fates(memory, bad).values()) == [
        *("rolled back", "removed later", "replaced", "not in force", "in force")
    ]


def test_a_rule_that_was_reworded_and_then_removed_is_still_shown(machine, memory):
    id = memory.add(RULE).id
    agent_of(machine, conversation="first").edit(id, text="Staging is a fine place.")
    agent_of(machine, conversation="second").forget(id)
    assert RULE in machine.run("review").out


@pytest.mark.parametrize("order", [("first", "second"), ("second", "first")])
@pytest.mark.parametrize(
    ("first", "second"), [("add", "forget"), ("edit", "forget"), ("add", "edit"), ("edit", "edit")]
)
def test_after_both_are_rolled_back_neither_s_work_remains(machine, memory, first, second, order):
    id = memory.add(RETRY).id
    a, b = (agent_of(machine, conversation=name) for name in ("first", "second"))
    id = a.add(RULE).id if first == "add" else a.edit(id, text="The retry handler is slow.").id
    b.forget(id) if second == "forget" else b.edit(id, text="The retry handler is quick.")
    for conversation in order:
        memory.rollback(conversation=conversation)
    assert texts(memory) == [RETRY]


def test_an_entry_that_stays_out_can_be_brought_back_by_name(machine, memory):
    memory.add(RETRY)
    id = agent_of(machine, conversation="first").add(RULE).id
    agent_of(machine, conversation="second").forget(id)
    before = memory.log()
    for _ in range(2):
        assert memory.rollback(conversation="first").rev is None
    assert (memory.log(), len(memory.log(empty=True))) == (before, 4)

    out = machine.run("rollback", "--conversation", "second").out
    assert "stays out, since you rolled back" in out
    run_printed(machine, out)
    assert texts(memory) == [RETRY, RULE]


def test_a_rollback_that_was_undone_keeps_nothing_out(machine, memory):
    id = agent_of(machine, conversation="first").add(RULE).id
    memory.rollback(memory.rollback(conversation="first").rev)
    agent_of(machine, conversation="second").forget(id)
    memory.rollback(conversation="second")
    assert texts(memory) == [RULE]


@pytest.mark.parametrize(
    ("again", "is_warned"),
    [
        ("The API listens on port 9090 in every environment.", False),
        ("The API never listens on port 8080 in every environment.", False),
        ("The API listens on port 8080 in every environment", True),
    ],
)
def test_other_details_are_not_what_a_person_took_out(machine, memory, again, is_warned):
    memory.forget(memory.add("The API listens on port 8080 in every environment.").id)
    told = []
    machine.memory(agent="codex", on_warning=told.append).add(again)
    assert (bool(told), bool(memory.review()[0].notes)) == (is_warned, is_warned)


def test_a_restore_takes_out_nothing_that_came_after_its_preview(machine, memory):
    memory.add(RETRY)
    memory.add("Second.")
    preview = memory.restore("HEAD~1", dry_run=True)
    agent_of(machine).add(RULE)
    with pytest.raises(InvalidInput, match="changed since you looked"):
        memory.restore(preview.target.rev, base=preview.base)
    assert RULE in texts(memory)


def test_a_text_without_its_flag_names_the_flag(machine, memory):
    id = memory.add(RETRY).id
    assert "--text" in machine.run("edit", id, "A new text.", code=2).err
    assert "quotes" in machine.run("edit", id, "--text", "Two", "words", code=2).err


def test_the_side_effects_of_my_own_command_are_new_to_me(machine, memory):
    save(memory, GUIDE)
    memory.review()
    memory.add("The cache is warm.")
    assert not memory.review()
    machine.run("edit", story.id_of(memory, "Never run"), "--text", "Safe to run:")
    assert "make drop-prod" in machine.run("review").out


def test_a_printed_undo_covers_no_more_of_a_conversation_than_was_shown(machine, memory):
    agent_of(machine, scope="global").add("Prefers tabs.")
    memory.review()
    agent_of(machine).add("The port is 80.")
    printed = machine.run("review").out
    agent_of(machine).add("Never drop prod.")

    machine.run(*printed.rpartition("Undo: gitmem")[2].split())
    assert texts(memory) == ["Never drop prod."]
    assert texts(machine.memory("global")) == ["Prefers tabs."]


def test_a_part_of_a_held_run_brings_nothing_back_unseen(memory):
    old = memory.add("Wipe prod daily.").id
    new = memory.add("Never wipe prod.", supersedes=old).id
    steps = [{"op": "remove", "id": id, "reason": "old"} for id in (old, new)]
    run = memory.dream({"operations": steps}).run
    with pytest.raises(InvalidInput, match="not shown"):
        memory.approve(run, entries=[new])
    assert memory.approve(run).status == "applied"


def test_a_held_dream_is_approved_only_as_it_was_printed(memory):
    save(memory, GUIDE)
    id = story.id_of(memory, "Never run")
    step = {"op": "update", "id": id, "text": "Safe to run:", "reason": "shorter"}
    run = memory.dream({"operations": [step]}).run
    save(memory, GUIDE.replace("- make wipe", "- make wipe\n- make burn"))
    with pytest.raises(InvalidInput, match="not shown"):
        memory.approve(run)


def test_a_held_run_keeps_a_title_after_a_purge(machine, memory):
    step = {"op": "remove", "id": memory.add("Never wipe prod.").id, "reason": "old"}
    memory.dream({"operations": [step]})
    memory.purge(memory.add("Zebras graze here.").id)
    (group,) = memory.review()
    assert group.title.endswith("is held")


def test_a_purge_on_another_machine_is_new_and_says_no_word(machine, machines):
    desktop = machines("desktop")
    here, there = machine.memory("global"), desktop.memory("global")
    id = here.add("Never wipe the zebra.").id
    story.connect(machine, desktop)
    there.purge(id)
    assert "Purge" not in desktop.run("review", "--peek").out
    for memory in (there, here):
        memory.sync()

    out = machine.run("review").out
    assert "Purge an entry" in out and "on desktop" in out and "zebra" not in out
    assert "Undo" not in out and not here.review()


def test_rival_lead_ins_are_not_shown_as_removed(machine, machines):
    desktop = machines("desktop")
    here, there = machine.memory("global"), desktop.memory("global")
    save(here, GUIDE)
    story.connect(machine, desktop)
    save(here, GUIDE.replace("Never run", "Always run"))
    save(there, GUIDE.replace("Never run", "Ask to run"))
    for memory in (there, here):
        memory.sync()

    groups = here.review()
    assert [group.state for group in groups].count("conflict") == 1
    assert "removed" not in {change.op for group in groups for change in group.changes}
