"""No command changes the meaning of an entry that it was not asked about."""

import re
import shlex

import pytest

from gitmem import InvalidInput
from tests.agents.test_injection import write
from tests.entries.scopes import merged

NEVER, SAFE, DROP = "Never run these:", "Safe to run:", "make drop-prod"
RULE = "Run the tests first."


def save(memory, text, file="MEMORY.md"):
    """Edit by hand. Returns the revision."""
    write(memory, {file: text})
    return memory.reconcile().rev


def find(memory, text):
    (entry,) = (each for each in memory.entries() if each.text == text)
    return entry


def places(memory):
    """Each entry's text, with its lead-ins."""
    return [(*each.lead_ins, each.text) for each in memory.entries()]


def told(machine):
    """What an agent starts with, as a reader of markdown would take it."""
    reader = machine.memory("session:reader", project=machine.project)
    lines = machine.memory().context().text.splitlines(keepends=True)
    save(reader, "".join(lines[2:-1]), "told.md")
    found = places(reader)
    reader.forget_all()
    return found


def sync(team):
    for machine in (*team, team[0]):
        machine.run("sync")


def follow(machine, hint, *more):
    """Run the last command of a hint as it is printed."""
    command = re.findall(r"`gitmem ([^`]+)`", hint)[-1]
    return machine.run(*shlex.split(command), *more)


@pytest.mark.parametrize(
    "ending",
    [
        "Never do these:\n- Push to main.\n",
        "Never do these:\n\n* Push to main.\n\n* Skip review.\n",
        "Never do these:\n",
        "**Don't**\n\n- Push to main.\n",
        "Do none of the following.\n\n- Push to main.\n",
        "禁止事項：\n- main に push する\n",
        "Never do these:\n- Push:\n\n```sh\ngit push -f\n```\n",
        "Never do these:\n- Push to main.\n\n<!-- a remark -->\n",
        "Fine:\n- Rebase.\n\nNever do these:\n- Push to main.\n",
    ],
)
def test_an_added_rule_stands_on_its_own(machine, memory, ending):
    save(memory, f"## Rules\n{ending}")
    before = places(memory)
    added = memory.add(RULE, type="rule")
    assert (added.lead_ins, added.section) == ((), ("Rules",))
    assert sorted(places(memory)) == sorted([*before, (RULE,)])
    assert (RULE,) in told(machine)


def test_adding_the_words_of_an_item_makes_a_note_of_its_own(memory):
    save(memory, f"## Knowledge\n{NEVER}\n- {DROP}\n")
    memory.add(DROP)
    assert sorted(places(memory)) == [(NEVER,), (NEVER, DROP), (DROP,)]


@pytest.mark.parametrize(
    "theirs",
    [
        "Never do these:\n- Push to main.\n",
        "Never do these:\n",
        "**Don't**\n\n- Push.\n",
        "Never do this:\n\nPush to main.\n",
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_sync_puts_no_added_rule_under_the_other_machine_s_lead_in(
    machines, tmp_path, theirs, order
):
    both = laptop, desktop = machines("laptop"), machines("desktop")
    laptop.git("init", "-q", "--bare", tmp_path / "memory.git")
    save(laptop.memory("global"), "## Rules\n- Push to main.\n")
    for machine in both:
        machine.run("remote", "add", tmp_path / "memory.git", "--all")
    sync(both)
    laptop.memory("global").add(RULE, type="rule")
    save(desktop.memory("global"), f"## Rules\n{theirs}")
    expected = sorted([*places(desktop.memory("global")), (RULE,)])
    sync(both[::order])
    assert [sorted(places(machine.memory("global"))) for machine in both] == [expected] * 2


def test_a_merge_revives_no_lead_in_for_a_rule_that_was_added_below_its_code():
    base = f"## Rules\n{NEVER}\n\n```\n{DROP}\n```\n\nSee the wiki.\n\n- Lint.\n"
    ours = base.replace("See", f"- {RULE} <!-- gitmem: id=99d7ca4ea35b -->\n\nSee")
    assert NEVER not in merged(base, ours, "## Rules\n- Lint.\n")


def test_an_import_puts_no_added_rule_under_the_source_s_new_lead_in(machine, memory):
    (source := machine.home / "MEMORY.md").write_text("## Rules\n- Push to main.\n")
    memory.import_notes(source)
    memory.add(RULE, type="rule")
    source.write_text("## Rules\nNever do these:\n- Push to main.\n")
    memory.import_notes(source)
    assert {(RULE,), ("Never do these:", "Push to main.")} <= set(places(memory))


def test_a_shared_rule_stands_on_its_own(team):
    first, _ = team
    save(first.memory("team"), "## Rules\nNever do these:\n- Push to main.\n")
    first.memory().share(first.memory().add(RULE, type="rule").id)
    assert (RULE,) in places(first.memory("team"))


def test_items_that_are_shared_one_by_one_have_one_lead_in(team):
    own, theirs = team[0].memory(), team[0].memory("team")
    save(own, f"## Rules\n{NEVER}\n- {DROP}\n- make reset\n")
    for text in (DROP, "make reset"):
        own.share(find(own, text).id)
    assert places(theirs) == [(NEVER,), (NEVER, DROP), (NEVER, "make reset")]
    assert places(own) == []


def take_out(how, memory, text, rev):
    id = find(memory, text).id
    if how == "rollback":
        return memory.rollback(rev, entries=[id])
    return {"forget": memory.forget, "purge": memory.purge}[how](id)


@pytest.mark.parametrize("how", ["forget", "purge", "rollback"])
def test_an_emptied_lead_in_captures_nothing(machine, memory, how):
    save(memory, f"## Rules\n{NEVER}\n")
    rev = save(memory, f"## Rules\n{NEVER}\n- {DROP}\n\n1. Lint.\n2. Test.\n")
    take_out(how, memory, DROP, rev)
    memory.add(RULE, type="rule")
    assert sorted(places(memory)) == [("Lint.",), (NEVER,), (RULE,), ("Test.",)]
    assert {("Lint.",), (RULE,)} <= set(told(machine))


@pytest.mark.parametrize("how", ["forget", "purge"])
@pytest.mark.parametrize("scope", ["project", "global"])
def test_a_lead_in_goes_only_with_its_items(machine, how, scope):
    memory = machine.memory(scope)
    rev = save(memory, f"{SAFE}\n- make test\n\n{NEVER}\n- {DROP}\n")
    before = places(memory)
    with pytest.raises(InvalidInput, match="would mean something else") as refused:
        take_out(how, memory, NEVER, rev)
    assert places(memory) == before
    follow(machine, refused.value.hint, *["--yes"] * (how == "purge"))
    assert places(memory) == [(SAFE,), (SAFE, "make test")]


def test_a_rollback_keeps_a_lead_in_that_later_items_need(memory):
    save(memory, f"{SAFE}\n- make test\n")
    rev = save(memory, f"{SAFE}\n- make test\n\n{NEVER}\n- make reset\n")
    save(memory, f"{SAFE}\n- make test\n\n{NEVER}\n- make reset\n- {DROP}\n")
    outcome = memory.rollback(rev)
    assert places(memory) == [(SAFE,), (SAFE, "make test"), (NEVER,), (NEVER, DROP)]
    assert f"{find(memory, NEVER).id[:8]} stays" in "".join(outcome.notes)


@pytest.mark.parametrize("lead_in_goes", ["with it", "later"])
@pytest.mark.parametrize("is_whole", [True, False])
def test_an_item_comes_back_below_its_lead_in(memory, lead_in_goes, is_whole):
    save(memory, f"{SAFE}\n- make test\n\n{NEVER}\n- {DROP}\n")
    item, lead_in = find(memory, DROP).id, find(memory, NEVER).id
    rev = memory.forget(item, *[lead_in] * (lead_in_goes == "with it")).rev
    if lead_in_goes == "later":
        memory.forget(lead_in)
    memory.rollback(rev, entries=[] if is_whole else [item])
    assert sorted(places(memory)) == [(NEVER,), (NEVER, DROP), (SAFE,), (SAFE, "make test")]


@pytest.mark.parametrize("front_goes", ["with it", "later"])
def test_an_entry_of_a_deleted_file_comes_back_with_its_globs(memory, front_goes):
    save(memory, f"---\npaths: legacy/**\n---\n- {RULE}\n- Ask first.\n", "legacy.md")
    id = find(memory, RULE).id
    rev = memory.forget(id).rev if front_goes == "later" else "HEAD"
    (memory.path() / "legacy.md").unlink()
    memory.rollback(rev, entries=[id])
    assert find(memory, RULE).paths == ("legacy/**",)


def test_a_heading_that_comes_back_takes_no_later_entry_unannounced(memory):
    save(memory, "## Allowed\n- Rebase.\n\n## Forbidden\n- Push.\n- Reset.\n")
    rev = save(memory, "## Allowed\n- Rebase.\n- Push.\n- Reset.\n")
    save(memory, "## Allowed\n- Rebase.\n- Push.\n- Fetch.\n- Reset.\n")
    with pytest.raises(InvalidInput, match=r"Fetch.*mean something else"):
        memory.rollback(rev, entries=[find(memory, "Push.").id, find(memory, "Reset.").id])
    assert "Fetch." in "".join(memory.rollback(rev).notes)


@pytest.mark.parametrize("front", ["type: feedback", "alwaysApply: true"])
def test_a_moved_note_does_not_become_a_rule_and_a_moved_rule_stays_one(memory, front):
    save(memory, f"---\n{front}\n---\n## Knowledge\n- Be brief.\n", "MEMORY-style.md")
    memory.edit(memory.add("The queue is slow.").id, topic="style")
    memory.edit(find(memory, "Be brief.").id, topic="other")
    assert [find(memory, t).is_rule for t in ("The queue is slow.", "Be brief.")] == [False, True]


@pytest.fixture
def lists(team):
    """The team has a safe list, which the second accepted, and then a list of what is not."""
    first, second = team
    save(first.memory("team"), f"## Make\n{SAFE}\n- make test\n")
    sync(team)
    second.run("team", "accept", "--all")
    save(first.memory("team"), f"## Make\n{SAFE}\n- make test\n\n{NEVER}\n- {DROP}\n")
    sync(team)
    return {each.text: each.id for each in first.memory("team").entries()}


@pytest.mark.parametrize("named", [DROP, NEVER])
def test_an_item_and_its_lead_in_are_accepted_together(team, lists, named):
    team[1].run("team", "accept", lists[named])
    assert (NEVER, DROP) in told(team[1]) and team[1].memory().incoming() == []


@pytest.mark.parametrize("named", [DROP, NEVER])
def test_an_item_and_its_lead_in_are_rejected_together(team, lists, named):
    team[1].run("team", "reject", lists[named])
    assert team[1].memory().incoming() == []
    assert DROP not in team[1].memory().context().text


def test_an_item_whose_removal_is_rejected_keeps_its_lead_in(team, lists):
    first, second = team
    second.run("team", "accept", "--all")
    first.memory("team").forget(lists[NEVER], lists[DROP])
    sync(team)
    second.run("team", "reject", lists[DROP])
    second.run("team", "accept", "--all")
    assert (NEVER, DROP) in told(second)


def test_a_reworded_lead_in_is_not_put_above_words_whose_change_was_rejected(team, lists):
    first, second = team
    second.run("team", "accept", "--all")
    first.memory("team").edit(lists[NEVER], text="Run these:")
    first.memory("team").edit(lists[DROP], text=f"{DROP} --dry-run")
    sync(team)
    second.run("team", "reject", lists[DROP])
    second.run("team", "accept", "--all")
    assert (NEVER, DROP) in told(second)


def test_the_same_words_under_another_lead_in_are_another_note(team, lists):
    second = team[1]
    second.run("team", "accept", "--all")
    save(second.memory(), f"## Make\n{SAFE}\n- {DROP}\n")
    assert {(NEVER, DROP), (SAFE, DROP)} <= set(told(second))
    assert {hit.lead_ins for hit in second.memory().search("drop-prod")} == {(NEVER,), (SAFE,)}


def test_sharing_an_entry_does_not_bring_back_what_it_supersedes(team):
    own = team[0].memory()
    old = own.add("Use npm.")
    own.share(own.add("Use pnpm.", supersedes=old.id).id)
    assert [each for each in told(team[0]) if "npm" in each[0]] == [("Use pnpm.",)]
    assert places(team[0].memory("team")) == [("Use pnpm.",)]


def test_forgetting_the_middle_of_a_chain_brings_nothing_back(machine, memory):
    npm = memory.add("Use npm.")
    yarn = memory.add("Use yarn.", supersedes=npm.id)
    pnpm = memory.add("Use pnpm.", supersedes=yarn.id)
    memory.forget(yarn.id)
    assert "Use npm." not in memory.context().text
    assert '"Use npm." is in force again' in machine.run("forget", pnpm.id).out


FOR_FILES = {
    "paths: legacy/**": {"paths": ("legacy/**",), "on_request": False},
    "inclusion: manual": {"paths": (), "on_request": True},
}


@pytest.mark.parametrize("front", FOR_FILES)
@pytest.mark.parametrize("how", ["share", "accept", "move"])
def test_an_entry_keeps_the_conditions_of_its_file(team, front, how):
    first, second = team
    source = first.memory("team" if how == "accept" else "project")
    save(source, f"---\n{front}\n---\n- Never edit these.\n- Ask first.\n", "legacy.md")
    id, reader = find(source, "Never edit these.").id, first
    if how == "accept":
        sync(team)
        second.run("team", "accept", id)
        reader = second
    elif how == "share":
        source.share(id)
    else:
        source.edit(id, topic="other")
    (hit,) = reader.memory().search("edit")
    assert {"paths": hit.paths, "on_request": hit.on_request} == FOR_FILES[front]
    assert "Never edit these." not in reader.memory().context().text


def test_a_moved_item_takes_its_lead_in_and_a_moved_lead_in_its_items(memory):
    save(memory, f"{SAFE}\n- make test\n\n{NEVER}\n- {DROP}\n- make reset\n")
    memory.dream({"operations": [{"op": "move", "id": find(memory, DROP).id, "topic": "a"}]})
    memory.edit(find(memory, SAFE).id, topic="a")
    found = {(e.file, *e.lead_ins, e.text) for e in memory.entries() if e.lead_ins}
    assert found == {
        ("MEMORY.md", NEVER, "make reset"),
        ("MEMORY-a.md", NEVER, DROP),
        ("MEMORY-a.md", SAFE, "make test"),
    }


def test_a_pinned_item_that_stays_keeps_its_lead_in_when_its_code_is_shared(team):
    own = team[0].memory()
    save(own, f"{NEVER}\n- {DROP} <!-- gitmem: pin -->\n\n```sh\nmake drop\n```\n")
    own.share(find(own, DROP).id)
    assert (NEVER, DROP) in places(own)


def test_moving_its_code_does_not_revive_a_superseded_entry(memory):
    save(memory, "- Deploy with this:\n\n```sh\nmake ship\n```\n")
    old, code = memory.entries()
    memory.add("Deploys are automatic.", supersedes=old.id)
    with pytest.raises(InvalidInput, match="supersedes it"):
        memory.edit(code.id, topic="ops")


def test_a_pinned_step_takes_no_retired_steps_into_force(memory):
    steps = "1. Stop the job.\n2. Wipe it. <!-- gitmem: pin -->\n"
    save(memory, f"# ADR-7\n\n**Status:** Superseded\n\n## Decision\n\n{steps}", "adr.md")
    with pytest.raises(InvalidInput, match="record is retired"):
        memory.edit(find(memory, "Wipe it.").id, topic="ops")


@pytest.mark.parametrize("twin", ["expired", "rejected", "waiting", "under a heading that waits"])
def test_a_shared_rule_still_reaches_my_agents(team, twin):
    first, second = team
    theirs, section = first.memory("team"), "Rules"
    if twin == "under a heading that waits":
        section = "Deploys"
        theirs.add("Deploys take an hour.", section=section)
    else:
        theirs.add(RULE, type="rule", expires="2020-01-01" if twin == "expired" else None)
    sync(team)
    if twin == "expired":
        second.run("team", "accept", "--all")
    elif twin == "rejected":
        second.run("team", "reject", find(theirs, RULE).id)
    own = second.memory()
    own.share(own.add(RULE, type="rule", section=section).id)
    assert told(second).count((RULE,)) == 1


def test_leaving_before_a_sync_loses_nothing_that_was_shared(team):
    own = team[0].memory()
    save(own, f"## Rules\n{NEVER}\n- {DROP}\n")
    own.share(find(own, DROP).id)
    team[0].run("team", "leave")
    assert (NEVER, DROP) in told(team[0])


def test_an_export_has_the_rule_and_nothing_about_the_user(memory):
    memory.add("Never push to main.", type="rule")
    memory.add("Prefers short answers.", type="user")
    exported = memory.export().text
    assert "Never push to main." in exported and "short answers" not in exported


@pytest.mark.parametrize("how", ["supersede", "reword its lead-in", "forget its lead-in"])
def test_an_agent_cannot_undo_a_pin(machine, memory, how):
    save(memory, f"{NEVER}\n- {DROP} <!-- gitmem: pin -->\n")
    agent, lead_in = machine.memory(agent="x"), find(memory, NEVER).id
    with pytest.raises(InvalidInput):
        if how == "supersede":
            agent.add("Dropping is fine.", supersedes=find(memory, DROP).id)
        elif how == "reword its lead-in":
            agent.edit(lead_in, text=SAFE)
        else:
            agent.forget(lead_in)
    assert (NEVER, DROP) in told(machine)


@pytest.mark.parametrize(
    "lead_in",
    [
        "---\npaths: jobs/**\n---\nNever:",
        "Never:\n<!-- gitmem: paths=jobs/** -->",
        "---\npaths: jobs/**\n---\nNever:\n<!-- gitmem: paths=web/** -->",
    ],
)
def test_a_lead_in_s_only_item_keeps_its_own_globs(machine, memory, lead_in):
    text = f"{lead_in}\n- make drop <!-- gitmem: paths=web/** -->\n"
    memory.save_file("a.md", text.encode(), base=None)
    web, jobs = (
        memory.context(file=machine.project / f"{top}/a.py").text for top in ("web", "jobs")
    )
    assert "Applies to: web/**\nNever:\n- make drop" in web and "make drop" not in jobs
