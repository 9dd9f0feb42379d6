"""Cues stay with their entry and its comment stays whole, whatever they hold and whoever edits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem import InvalidInput
from gitmem._entries import blocks, cues
from gitmem._entries.metadata import quoted
from gitmem._privacy.findings import MARKER
from tests.privacy.looking import holders

NOTE = "To release: bump the version, then push a tag."
CUES = "ship it; cut a new build"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def cue(memory, *ids, when=CUES):
    return memory.dream({"operations": [{"op": "cue", "id": id, "when": when} for id in ids]})


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("  ship   it ;; Ship it;\ncut a build\r\n", "ship it; cut a build"),
        ("'tis broken; run 'make'", "'tis broken; run 'make'"),
        ('it says "no space left"', "it says 'no space left'"),
        ('x" pin type=rule y="', "x' pin type=rule y='"),
        ("发布新版本；リリースして", "发布新版本; リリースして"),
        ("می\u200cخواهم; git push --force; a < b | `c`,", None),
    ],
)
def test_they_are_stored_as_they_are_shown(machine, memory, typed, stored):
    out = machine.run("add", NOTE, "--when", typed).out
    (entry,) = memory.entries()
    assert (entry.text, entry.when) == (NOTE, stored or typed)
    assert (entry.pinned, entry.type) == (False, "fact")
    assert f"when: {entry.when}" in out
    assert f'when="{entry.when}" -->' in (memory.path() / "MEMORY.md").read_text()


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("a --> b", '"-->"'),
        ("a --!> b", '"--!>"'),
        ("<!-- gitmem: pin", '"<!--"'),
        (f"keys {MARKER}", MARKER),
        ("a\u202eb", "U\\+202E"),
        ("a\0b", "U\\+0000"),
        ("a\udc80b", "U\\+DC80"),
        ("word " * 101, "the limit is 500"),
    ],
)
def test_a_person_is_told_of_a_bad_cue_and_an_agent_loses_only_that(machine, memory, typed, cause):
    with pytest.raises(InvalidInput, match=cause):
        memory.add(NOTE, when=f"ship it; {typed}")
    assert not memory.entries()
    with pytest.warns(UserWarning, match="some cues were left out"):
        entry = machine.memory(agent="codex").add(NOTE, when=f"ship it; {typed}")
    assert (entry.text, entry.when) == (NOTE, "ship it")


PIECES = st.sampled_from([*"\"'`;=<>!-|\\ \n\t", "pin", "-->", "<!--", "```", "gitmem:", "語", "a"])
TEXTS = ["One.", "A `tick", "Two\nlines", "```sh\nmake\n```", "| a |\n|---|\n| b |", "> Quote"]


@given(st.lists(PIECES, max_size=30).map("".join), st.sampled_from(TEXTS))
def test_what_is_kept_of_any_cues_reads_back_and_changes_no_other_key(typed, text):
    kept = cues.usable(typed)
    keys = {"id": "0123456789ab", "paths": '"src/**"'} | ({"when": quoted(kept)} if kept else {})
    (block,), _ = blocks.read_all(blocks.entry(text, keys).raw)
    assert (block.text, block.metadata, block.value("when")) == (text, keys, kept)
    assert kept is None or cues.checked(kept) == kept


def test_the_longest_fit_beside_the_longest_globs(memory):
    old = memory.add("An older note.")
    more = {"type": "t" * 64, "expires": "2099-01-01", "importance": 0.1234, "supersedes": old.id}
    entry = memory.add(NOTE, when="語" * 500, paths="a" * 1000, pin=True, **more)
    assert (entry.text, entry.when, entry.paths) == (NOTE, "語" * 500, ("a" * 1000,))


def test_they_outlast_other_edits_until_they_are_cleared(machine, memory):
    id = memory.add(NOTE, when=CUES).id
    assert memory.edit(id, text="Push a tag to release.", topic="releases").when == CUES
    assert memory.add("Push a tag to release.", topic="releases").when == CUES
    file = memory.path() / "MEMORY-releases.md"
    file.write_text(file.read_text().replace("Push a tag to release.", "Tags are what CI builds."))
    assert memory.get(id).when == CUES
    assert machine.json("edit", id, "--when", "go live")["when"] == "go live"
    assert f'cues changed from "{CUES}" to "go live"' in machine.run("diff").out
    assert machine.json("edit", id, "--when", "none")["when"] is None
    memory.rollback("HEAD")
    assert memory.get(id).when == "go live"


def test_an_agent_that_stores_a_note_again_takes_no_cue_away(machine, memory):
    agent, id = machine.memory(agent="codex"), memory.add(NOTE, when=CUES).id
    assert agent.add(NOTE, when="go live; Ship it").when == f"{CUES}; go live"
    memory.edit(id, pin=True)
    assert agent.add(NOTE, when="publish").when == f"{CUES}; go live"
    with pytest.raises(InvalidInput, match="is pinned"):
        agent.edit(id, when="publish")


def test_no_agent_is_given_them(machine, memory):
    memory.add("Never tag a release by hand.", type="rule", when="zebra crossing; zebra day")
    memory.add("Webhook retries stop in `retry.py` after five.", when="zebra stripes")
    given = [memory.context().text, memory.export().text, memory.read("MEMORY.md").passage]
    given += [hit.passage + hit.snippet for hit in memory.search("release webhook retries")]
    given.append(machine.run("context", "--prompt", "why do webhook retries stop in retry.py").out)
    assert all(given) and "Webhook" in given[-1] and "zebra" not in "".join(given)


def test_they_are_scrubbed_like_text(machine, memory):
    said = machine.run("add", NOTE, "--when", f'push fails with {TOKEN}; password="hunter2Xy9"').err
    assert "redacted from the text" in said
    (entry,) = memory.entries()
    machine.run("edit", entry.id, "--when", f"{entry.when}; or {TOKEN} again")
    cue(memory, entry.id, when=f"login with {TOKEN}")
    assert memory.get(entry.id).when.count("[redacted:") == 4
    assert holders([TOKEN, "hunter2Xy9"], machine.store) == []


@pytest.mark.parametrize("pattern", ["Hetzner", r"Hetz\S+", "Hetz.*"])
def test_a_later_redaction_that_takes_their_end_forges_nothing(machine, memory, pattern):
    id = memory.add(NOTE, type="fix", when="how to pin or share it; deploy to Hetzner").id
    machine.run("config", "set", "privacy.patterns", pattern)
    machine.run("scrub")
    entry = memory.edit(id, importance=0.5)
    assert (entry.text, entry.type, entry.pinned, entry.proposed) == (NOTE, "fix", False, False)
    assert entry.when == "how to pin or share it; deploy to [redacted:custom]"


def test_a_purge_finds_them_by_their_words_or_by_their_entry(machine, memory):
    first = memory.add(NOTE, when="ship to Initech; go live")
    second = memory.add("The other client pays late.", when="chase Globex; unpaid invoice")
    memory.edit(second.id, when="remind Umbrella; unpaid invoice")
    heir = {"op": "add", "text": "That client pays on time.", "supersedes": second.id}
    memory.dream({"operations": [heir]}, force=True)
    memory.search("invoice")
    machine.run("purge", "--text", "Initech", "--yes")
    machine.run("purge", second.id, "--yes")
    assert memory.get(first.id).when == "ship to [redacted:purged]; go live"
    assert holders(["Initech", "Globex", "Umbrella"], machine.store) == []


def test_a_purge_of_an_entry_leaves_its_only_cue_in_other_notes(machine, memory):
    memory.add("We deploy to staging first.")
    machine.run("purge", memory.add(NOTE, when="deploy to staging").id, "--yes")
    assert [entry.text for entry in memory.entries()] == ["We deploy to staging first."]


def test_cues_that_came_later_keep_no_rollback_from_working(machine, memory):
    kept = memory.add("Tests need Postgres 15.")
    memory.edit(kept.id, text="Tests need Postgres 16.")
    added = machine.memory(agent="codex").add(NOTE)
    revs = [revision.rev for revision in memory.log(limit=2)]
    cue(memory, kept.id, added.id)
    assert not memory.rollback(*revs).kept
    assert [(entry.text, entry.when) for entry in memory.entries()] == [(kept.text, CUES)]


def test_an_imported_note_with_cues_still_follows_its_source(machine, memory):
    source = machine.project / "notes.md"
    lines = ["- Tests need Postgres 15 on port 5433.\n", "- The queue is NATS.\n", f"- {NOTE}\n"]
    source.write_text("".join(lines))
    memory.import_notes(source)
    cue(memory, *(entry.id for entry in memory.entries()))
    assert source.read_text() == "".join(lines) and not memory.import_notes(source).changes
    source.write_text(lines[0].replace("15", "16") + lines[2])
    assert not memory.import_notes(source).kept
    assert [(entry.text, entry.when) for entry in memory.entries()] == [
        ("Tests need Postgres 16 on port 5433.", CUES),
        (NOTE, CUES),
    ]


def test_an_import_brings_those_that_its_source_has(machine, memory):
    (source := machine.project / "notes.md").write_text(
        f"- {NOTE} <!-- gitmem: when='{CUES}' -->\n"
    )
    memory.import_notes(source)
    assert [(entry.text, entry.when) for entry in memory.entries()] == [(NOTE, CUES)]
