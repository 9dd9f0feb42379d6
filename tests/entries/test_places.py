"""The merge keeps each entry under what it was written under."""

import pytest

from gitmem._entries.diff import diff
from gitmem._entries.merge import merge
from tests.entries.scopes import entries, merged, texts, tree
from tests.entries.test_corpus import CORPUS
from tests.entries.test_merge import both_ways, stamped
from tests.oracles import documents, real_edits

SAFE = "## Safe\n- make test\n- make db-reset\n- make deploy\n"
NEVER = SAFE.replace("- make db", "## Never\n- make db")
DROP = "- make drop-prod\n"
LISTS = "Allowed:\n- make test\n\nForbidden:\n- make deploy\n"
FRONT = "---\nname: deploys\ndescription: How we deploy\n---\n\nShip on Mondays.\n"
ROLLBACK = {"prefer_ours": True, "is_rollback": True}


def runbook(name, *more):
    steps = ("Take a backup.", "Run the migrations.", "Restart the workers.", "Check the logs.")
    return "".join([f"# {name} deploy\n\n", *(f"- {step}\n" for step in steps), *more])


def test_a_line_stays_with_its_neighbours_below_a_new_heading():
    assert both_ways(SAFE, NEVER, SAFE + DROP) == NEVER + DROP
    assert merged(SAFE, NEVER, SAFE + DROP, **ROLLBACK) == NEVER + DROP
    assert merged(SAFE, NEVER, SAFE + stamped("x"), **ROLLBACK) == NEVER + stamped("x")


def test_an_entry_keeps_a_heading_when_each_side_removed_one():
    head = "## Never\n- make db-reset\n- make deploy\n"
    assert merged(NEVER, head, SAFE, **ROLLBACK) == head


def test_an_entry_from_add_belongs_to_its_heading():
    result = entries(both_ways(SAFE, NEVER, SAFE + stamped("make lint")))
    assert [entry.section[0] for entry in result] == ["Safe", "Safe", "Never", "Never"]


def test_a_line_follows_its_run_into_another_file_but_not_one_entry():
    base = {"a.md": SAFE}
    split = {"a.md": "## Safe\n- make test\n", "b.md": "## Never\n- make db-reset\n- make deploy\n"}
    assert both_ways(base, split, {"a.md": SAFE + DROP}) == {**split, "b.md": split["b.md"] + DROP}
    one = {"a.md": SAFE.replace("- make deploy\n", ""), "b.md": "## Never\n- make deploy\n"}
    assert both_ways(base, one, {"a.md": SAFE + DROP}) == {**one, "a.md": one["a.md"] + DROP}


@pytest.mark.parametrize("item", [DROP, stamped("make drop-prod")])
def test_a_deleted_lead_in_returns_with_a_new_item(item):
    allowed = LISTS.partition("\nForbidden")[0]
    assert both_ways(LISTS, allowed, LISTS + item) == f"{allowed}\nForbidden:\n{item}"


def places(files):
    return {entry.text: (entry.file, *entry.section, *entry.lead_ins) for entry in entries(files)}


LINT = "## Make\n\nAsk first:\n\n- make lint\n"
BANNED = "Never run:\n\n- make deploy\n"
GUIDE = {"a.md": f"{LINT}\n{BANNED}"}
MOVED = {"a.md": LINT, "b.md": f"## Make\n\n{BANNED}"}


@pytest.mark.parametrize("item", [DROP, stamped("make drop-prod")])
def test_a_new_item_follows_its_lead_in_into_another_file(item):
    result = both_ways(GUIDE, MOVED, {"a.md": GUIDE["a.md"] + item})
    assert result == {**MOVED, "b.md": MOVED["b.md"] + item}


def test_a_new_item_follows_its_lead_in_though_the_heading_returns_for_another():
    base = {"a.md": GUIDE["a.md"].replace("lint\n", "lint\n- make fmt\n") + "\n## Git\n- pull\n"}
    ours = {"a.md": "## Git\n- pull\n", "b.md": MOVED["b.md"]}
    added = base["a.md"].replace("fmt\n", "fmt\n- make docs\n").replace(BANNED, BANNED + DROP)
    result = places(both_ways(base, ours, {"a.md": added}))
    assert result["make drop-prod"] == ("b.md", "Make", "Never run:")
    assert result["make docs"] == ("a.md", "Make", "Ask first:")


def test_a_moved_lead_in_is_known_by_its_items_whatever_stands_first_among_them():
    ours = {**MOVED, "b.md": MOVED["b.md"].replace("- make", "- rm -rf /\n- make")}
    theirs = {"a.md": GUIDE["a.md"].replace("- make deploy", f"{DROP}- make deploy")}
    result = places(both_ways(GUIDE, ours, theirs))
    assert result["make drop-prod"] == ("b.md", "Make", "Never run:")


def test_a_moved_section_keeps_what_follows_a_list_that_the_other_side_took_out():
    base = {"a.md": f"## Git\n- pull\n- push\n\n{LINT}\n{BANNED}\nAlways run:\n\n- make test\n"}
    git, _, section = base["a.md"].partition("\n## Make")
    ours = {"a.md": git, "b.md": f"## Make{section}"}
    theirs = {"a.md": base["a.md"].replace(f"{BANNED}\n", ""), "c.md": MOVED["b.md"]}
    assert places(both_ways(base, ours, theirs))["make test"] == ("b.md", "Make", "Always run:")


def test_a_line_stays_in_its_subsection_where_the_section_above_returns():
    tools = "- use uv\n- use ruff\n- use mypy\n"
    never = "### Never\n- make deploy\n- make clean\n"
    base = f"## Tools\n{tools}{never}"
    theirs = base.replace("mypy\n", "mypy\n- use pytest\n").replace("Never\n", f"Never\n{DROP}")
    result = places(both_ways(base, f"## Make\n{never}", theirs))
    assert result["make drop-prod"] == ("MEMORY.md", "Make", "Never")
    assert result["use pytest"] == ("MEMORY.md", "Tools")


def test_a_deleted_parent_item_does_not_leave_a_new_child_under_another():
    base = "- Commands\n  - Allowed\n    - test\n  - Forbidden\n    - deploy\n"
    ours, theirs = base.partition("  - Forbidden")[0], base + "    - drop\n"
    assert sorted(texts(both_ways(base, ours, theirs))) == sorted(texts(ours + theirs))


def test_a_forgotten_paragraph_does_not_return_for_an_entry_added_below_it():
    base = "## Notes\n\nThe office closes at six.\n"
    assert texts(both_ways(base, "## Notes\n", f"{base}\n{stamped('Use tabs')}")) == ["Use tabs"]


@pytest.mark.parametrize("title", ["\n## {}\n", "\nTo {}:\n", "\n## {}\n\nSteps:\n"])
@pytest.mark.parametrize("bullet", ["1.", "-"])
def test_two_procedures_each_keep_a_step_that_they_share(title, bullet):
    restore, upgrade = (
        f"{title.format(name)}{bullet} Take a backup.\n{bullet} Run {name}.sh.\n"
        for name in ("restore", "upgrade")
    )
    result = both_ways(SAFE, SAFE + restore, SAFE + upgrade)
    assert result in (SAFE + restore + upgrade, SAFE + upgrade + restore)


def test_one_procedure_that_both_sides_added_is_there_once():
    steps = "\nTo restore:\n1. Take a backup.\n2. Run restore.sh.\n"
    assert both_ways(SAFE, SAFE + steps, SAFE + steps + "3. Test.\n") == SAFE + steps + "3. Test.\n"


def test_a_new_section_does_not_take_what_the_other_side_appended():
    paragraph, section = "\nAll of these are quick.\n", "- make lint\n\n## Never\n" + DROP
    base, ours, theirs = (f"{SAFE}{new}\n## Other\n- x\n" for new in ("", paragraph, section))
    found = {entry.text: entry.section for entry in entries(both_ways(base, ours, theirs))}
    assert found[paragraph.strip()] == ("Safe",)


@pytest.mark.parametrize("name", ["Staging (EU)", "Preproduction"])
@pytest.mark.parametrize("line", ["- Timeout is {} seconds.\n", stamped("Timeout is {} seconds.")])
def test_a_rollback_finds_the_right_one_of_two_equal_lines(name, line):
    parent, changed = (f"## Staging\n{line.format(n)}" for n in (30, 90))
    head = f"## QA\n{line.format(90)}\n## {name}\n{line}"
    assert merged(changed, head.format(90), parent, **ROLLBACK) == head.format(30)


def test_a_look_alike_file_is_no_rename():
    wipe = "\nIt is safe to wipe the database first.\n"
    base, prod = {"staging-deploy.md": runbook("Staging")}, {"prod-deploy.md": runbook("Prod")}
    result = both_ways(base, prod, {"staging-deploy.md": runbook("Staging", wipe)})
    assert result == {**prod, "staging-deploy.md": f"# Staging deploy\n{wipe}"}


def test_a_file_that_was_renamed_and_lightly_edited_is_one():
    renamed = runbook("Staging").replace("Check the logs", "Check all logs")
    sides = {"old.md": runbook("Staging")}, {"new.md": renamed}
    assert both_ways(*sides, {"old.md": runbook("Staging", DROP)}) == {"new.md": renamed + DROP}


def test_sentences_that_share_only_small_words_are_no_rewording():
    old = tree("- The home address of Jane is on the wiki page 12.\n")
    new = tree("- The release checklist is on the team drive.\n")
    assert sorted(delta.op for delta in diff(old, new)) == ["added", "removed"]


def test_front_matter_merges_by_key():
    ours, theirs = FRONT.replace("name: deploys", "name: ship"), FRONT.replace("we", "you")
    assert both_ways(FRONT, ours, theirs) == ours.replace("we", "you")


@pytest.mark.parametrize("key", ["type: {}", "metadata:\n  type: {}"])
def test_a_key_that_both_sides_add_differently_is_a_conflict(key):
    ours = FRONT.replace("name:", f"{key.format('rule')}\nname:")
    theirs = FRONT.replace("deploy\n", f"deploy\n{key.format('fact')}\n")
    rivals = [entry.text for entry in entries(both_ways(FRONT, ours, theirs)) if entry.conflict]
    assert [text.count("type:") for text in rivals] == [1, 1]


@pytest.mark.parametrize("choice", [0, 1])
@pytest.mark.parametrize("command", ["resolve", "forget"])
def test_front_matter_stays_so_through_a_conflict(machine, choice, command):
    memory = machine.memory()
    file = memory.path() / "deploys.md"
    file.write_text(both_ways(FRONT, FRONT.replace("we", "you"), FRONT.replace("we", "they")))
    assert file.read_text().startswith("---\nname: deploys\n")
    rivals = memory.conflicts()
    getattr(memory, command)(rivals[choice].id)
    assert file.read_text().startswith(rivals[choice ^ (command == "forget")].text + "\n")
    assert len(memory.entries()) == 2


def test_a_line_typed_below_front_matter_follows_it(machine):
    memory = machine.memory()
    (file := memory.path() / "deploys.md").write_text(FRONT)
    front = memory.entries()[0]
    memory.edit(front.id, text=f"{front.text}\nAsk first.")
    assert file.read_text().startswith(front.text)
    assert texts(file.read_text()) == [front.text, "Ask first.", "Ship on Mondays."]


@pytest.mark.parametrize(
    ("head", "wanted", "note"),
    [
        ("It is usually safe. Retry it.", "It is safe. Retry it.", "combined"),
        ("It is usually safe, if slow.", "It is safe, if slow.", "combined"),
        ("It is rarely safe.", "It is rarely safe.", "kept"),
    ],
)
def test_a_rollback_merges_a_later_edit_by_word(head, wanted, note):
    sides = ("It is usually safe.", head, "It is safe.")
    result = merge(*(tree(stamped(text)) for text in sides), **ROLLBACK)
    assert texts(result.files["MEMORY.md"].data) == [wanted]
    assert [why for why, _ in result.notes] == [note]


def test_a_rollback_makes_no_version_that_nobody_wrote():
    dream, head, parent = (stamped(f"Pin {version}.") for version in ("1.3.0", "1.3.5", "1.2.0"))
    assert merged(dream, head, parent, **ROLLBACK) == head


@pytest.mark.parametrize("dream", ["", "- Sign all your commits.\n"])
def test_a_rollback_returns_no_second_copy_of_a_fact(dream):
    again = f"\n## Rules\n{stamped('Sign your commits.')}"
    parent = f"{SAFE}- Sign your commits.\n"
    assert merged(SAFE + dream, SAFE + dream + again, parent, **ROLLBACK) == SAFE + again


def test_an_import_keeps_what_two_procedures_share(machine, tmp_path):
    memory = machine.memory()
    for name in ("restore", "upgrade"):
        text = f"# {name}\n\nRun:\n\n```\nmake stop\n```\n\n1. Take a backup.\n2. Do {name}.\n"
        (tmp_path / f"{name}.md").write_text(text)
        memory.import_notes(tmp_path / f"{name}.md")
        assert (memory.path() / f"{name}.md").read_text() == text
        assert memory.import_notes(tmp_path / f"{name}.md").rev is None


@pytest.mark.parametrize("rollback", [False, True])
def test_random_documents_keep_every_text_and_place(rollback):
    assert documents.failures(range(60), rollback) == {}


def test_the_judge_notices_a_line_under_another_heading():
    sides = documents.versions(1)
    result = documents.merged(sides)
    path = next(path for path, text in result.items() if "\n- " in text)
    line = next(line for line in result[path].splitlines(True) if line.startswith("- "))
    result[path] = result[path].replace(line, "") + "\n## Other\n" + line
    assert any("stands at" in fault for fault in documents.faults(sides, result))


@pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is absent")
def test_real_edits_merge_as_in_git():
    counts = real_edits.trials([CORPUS / "edits" / "real-edits.json"], stride=15)
    for case in ("sync", "rollback"):
        assert counts[case, "same bytes"] == counts[case, "clean in git"] > 20


def test_an_entry_that_moved_below_a_stamped_copy_of_its_lead_in_stays_removed():
    base = {"a.md": f"{LINT}\nNever run:\n\n- make clean\n- make deploy\n"}
    topic = "## Make\n\nNever run: <!-- gitmem: id=0123456789ab -->\n\n- make deploy\n"
    moved = {"a.md": base["a.md"].replace("- make deploy\n", ""), "MEMORY-ops.md": topic}
    removed = {"a.md": moved["a.md"]}
    assert "make deploy" not in places(both_ways(base, moved, removed))


def test_a_section_that_was_split_off_a_deleted_file_takes_the_other_sides_changes():
    old = "## Old\n\n- Use Travis.\n- Use Python 2.\n- Use svn.\n- Use the wiki.\n\n"
    base = {"guide.md": old + SAFE}
    split = {"make.md": SAFE + DROP}
    edited = {"guide.md": old + SAFE.replace("- make db-reset\n", "")}
    assert texts(both_ways(base, split, edited)) == ["make test", "make deploy", "make drop-prod"]
