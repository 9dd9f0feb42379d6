"""A purge follows an entry wherever gitmem put it, and names the copies that it cannot reach."""

import re
import shlex

import pytest

from tests.history.test_selection import texts
from tests.privacy.looking import holders, prune
from tests.simulations.team import objects_in
from tests.team.test_team import sync, told
from tests.web import story

WORDS = "Never mention the Initech takeover."
GUIDE = f"## Rules\n\n- {WORDS}\n- Always run the linter.\n"


def held(folder, words="Initech"):
    return [p for p in folder.rglob("*") if p.is_file() and words.encode() in p.read_bytes()]


@pytest.mark.parametrize("more", ["", "\nThe test login is DB_PASSWORD=k8Vq2mZx91Lp\n"])
@pytest.mark.parametrize("by", ["id", "text"])
def test_an_import_brings_nothing_of_a_purged_entry_back(machine, memory, more, by):
    (source := machine.project / "notes.md").write_text(GUIDE + more)
    machine.run("import", source)
    target = [memory.entries()[0].id] if by == "id" else ["--text", WORDS]
    assert f"{source} still holds it" in machine.run("purge", *target, "--yes").err

    machine.run("import", source)
    assert not [text for text in texts(memory) if "purged" in text]
    assert "Always run the linter." in texts(memory)
    assert not held(machine.store)


@pytest.mark.parametrize("margin", ["> ", ">", "> > ", "  > "])
def test_words_that_wrap_inside_a_quote_are_erased(machine, memory, margin):
    text = f"{margin}We spoke of the Initech\n{margin}takeover on Monday.\n"
    memory.save_file("a.md", text.encode(), base=None)
    memory.purge(text="Initech takeover")
    assert not held(machine.store)
    assert "We spoke of the [redacted:purged] on Monday." in texts(memory)[0]


def test_a_file_that_export_wrote_is_named(machine, memory):
    id = memory.add(WORDS, type="rule").id
    machine.run("export", "--to", "AGENTS.md")
    assert memory.purge(id).remaining == (str(machine.project / "AGENTS.md"),)


DRAFT = "Keep quiet about the Globex deal, says my diary."


def printed(machine, out, **options):
    """Run the first command that an output names."""
    return machine.run(*shlex.split(out.split("`")[1])[1:], "--yes", **options)


def in_team(machine):
    return machine.memory("team").entries()[0].id


@pytest.fixture
def sharer(team):
    story.connect(team[0])
    team[0].remotes = team[0].remote, team[0].home.parent / "remote.git"
    return team[0]


def anywhere(machine, *words):
    for remote in machine.remotes:
        prune(remote)
    return holders(words, machine.store, *machine.remotes)


@pytest.mark.parametrize("how", ["shared", "reworded first", "pinned", "withdrawn", "short"])
def test_a_purge_in_the_team_takes_my_own_copy_too(sharer, how):
    own = sharer.memory()
    own.add("Always run the linter.")
    id = own.add(DRAFT if how in ("reworded first", "short") else WORDS, pin=how == "pinned").id
    if how in ("reworded first", "short"):
        own.edit(id, text="Initech: no." if how == "short" else WORDS)
    own.share(id)
    id = in_team(sharer)
    if how == "withdrawn":
        own.withdraw(id)
    own.sync()

    preview = sharer.memory("team").purge(id, dry_run=True)
    assert own.scope in {each.scope for each in preview.erased}
    out = sharer.run("purge", id, "--team", "--yes").out
    assert "project api" in out and "It stays" not in out
    assert anywhere(sharer, "Initech", "Globex") == []
    assert texts(own) == ["Always run the linter."]


def test_the_team_gets_no_fingerprint_of_a_private_wording(sharer):
    own = sharer.memory()
    own.share(own.edit(own.add(DRAFT).id, text=WORDS).id)
    sharer.memory("team").purge(in_team(sharer))
    (announced,) = re.findall("Purged-Texts: (.*)", objects_in(sharer.remote))
    assert len(announced.split()) == 1


def test_what_i_withdrew_of_a_teammate_s_goes_too(team, accepted):
    team[1].memory().withdraw(accepted)
    team[1].memory("team").purge(accepted)
    assert holders("migrations", team[1].store) == []


def test_a_note_of_mine_that_only_has_a_teammate_s_words_is_named(team, accepted):
    second = team[1]
    text = second.memory().add(second.memory("team").entries()[0].text).text
    out = second.run("purge", accepted, "--team", "--yes").out
    assert texts(second.memory()) == [text]
    printed(second, out)
    assert holders("migrations", second.store) == []


@pytest.mark.parametrize("words", [WORDS, "Initech: no."])
@pytest.mark.parametrize("from_elsewhere", [False, True])
def test_a_private_purge_names_the_team_s_copy_by_its_id(sharer, words, from_elsewhere):
    own = sharer.memory()
    id = own.edit(own.add(DRAFT).id, text=words).id
    own.share(id)
    own.sync()
    before = objects_in(sharer.remote)
    where = {"cwd": sharer.home} if from_elsewhere else {}

    out = sharer.run("purge", id, "--project", sharer.project, "--yes", **where).out
    assert objects_in(sharer.remote) == before and in_team(sharer)[:8] in out
    printed(sharer, out, **where)
    assert anywhere(sharer, "Initech", "Globex") == []


def test_the_named_command_works_after_a_teammate_s_purge(team, sharer):
    sharer.memory().share(id := sharer.memory().add(WORDS).id)
    sync(team)
    team[1].memory("team").purge(id)
    sharer.run("sync")
    printed(sharer, sharer.run("purge", id, "--yes").out)
    assert anywhere(sharer, "Initech") == []


def test_a_lead_in_that_my_project_needs_stays_there_and_is_named(sharer):
    own = sharer.memory()
    own.save_file("a.md", b"Never tell Initech these:\n- the price\n- the date\n", base=None)
    own.share(own.entries()[1].id)
    ids = [each.id for each in sharer.memory("team").entries()]
    out = sharer.run("purge", *ids, "--team", "--yes").out
    assert texts(own) == ["Never tell Initech these:", "the date"]
    printed(sharer, out, stdin="Never tell Initech these:")
    assert anywhere(sharer, "Initech") == []


def test_a_purge_takes_no_lead_in_from_what_i_accepted(team):
    first, second = team
    first.memory("team").save_file("a.md", b"Never run these:\n- make drop\n", base=None)
    lead_in, item = first.memory("team").entries()
    sync(team)
    second.run("team", "accept", "--all")
    first.memory("team").forget(item.id)
    sync(team)
    refusal = second.run("purge", lead_in.id, "--team", "--yes", code=1).err
    assert "Never run these:\n- make drop" in told(second)
    second.run(*shlex.split(refusal.split("`")[-2])[1:], "--yes")
    assert "make drop" not in told(second)


@pytest.mark.parametrize("by", ["id", "text"])
def test_it_reaches_what_was_accepted_from_a_team_that_i_left(sharer, by):
    sharer.memory().share(id := sharer.memory().add(WORDS).id)
    sharer.run("sync")
    sharer.run("team", "leave")
    sharer.run("purge", *([id] if by == "id" else ["--text", "Initech"]), "--yes")
    prune(sharer.remotes[1])
    assert holders("Initech", sharer.store, sharer.remotes[1]) == []


def test_a_copy_that_arrives_during_the_purge_is_named(sharer, machines):
    id = sharer.memory().add(WORDS).id
    story.checkout(desktop := machines("desktop"))
    story.connect(sharer, desktop)
    desktop.run("team", "join", sharer.remote, "--yes")
    desktop.memory().share(id)
    desktop.run("sync")
    printed(sharer, sharer.run("purge", id, "--yes").out)
    assert anywhere(sharer, "Initech") == []
