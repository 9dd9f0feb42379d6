import json
from pathlib import Path

import pytest

from gitmem import InvalidInput, NotFound
from tests.releases import FIRST

NOTES = "# Notes\r\n\r\n## Ops\r\n* Deploy from CI only.\r\n"
NOTES += "\r\n## Tests\r\n* Tests need Postgres 15 here.\r\n"


@pytest.fixture
def source(machine):
    file = machine.home / "NOTES.md"
    file.write_bytes(NOTES.encode("utf-16"))
    return file


def texts(memory):
    return [entry.text for entry in memory.entries()]


def test_a_file_arrives_byte_for_byte_and_only_once(memory, source):
    assert len(memory.import_notes(source, dry_run=True).changes) == 2
    assert memory.log() == []
    memory.import_notes(source)
    assert (memory.path() / "NOTES.md").read_bytes() == source.read_bytes()
    assert memory.import_notes(source).rev is None


def test_a_reworded_or_grown_source_is_followed(memory, source):
    memory.import_notes(source)
    source.write_text(NOTES.replace("15", "16") + "* Mock the clock.\r\n", newline="")
    assert [change.op for change in memory.import_notes(source).changes] == ["changed", "added"]
    assert texts(memory)[1:] == ["Tests need Postgres 16 here.", "Mock the clock."]


def test_what_was_edited_or_removed_here_is_not_overruled(memory, source):
    memory.import_notes(source)
    deploy, postgres = memory.entries()
    memory.forget(deploy.id)
    memory.edit(postgres.id, text="Tests need Postgres 17 here.")
    outcome = memory.import_notes(source)
    assert (outcome.rev, [entry.id for entry in outcome.kept]) == (None, [deploy.id])
    assert texts(memory) == ["Tests need Postgres 17 here."]


def test_a_file_of_the_same_name_is_merged_by_section(machine, memory):
    memory.add("Ours.", type="rule")
    memory.add("Shared.")
    source = machine.home / "memory.md"
    source.write_text("## Rules\n- Theirs.\n\n## Other\n- Shared.\n")
    memory.import_notes(source)
    found = {(entry.file, entry.section, entry.text) for entry in memory.entries()}
    assert found == {
        ("MEMORY.md", ("Rules",), "Ours."),
        ("MEMORY.md", ("Rules",), "Theirs."),
        ("MEMORY.md", ("Knowledge",), "Shared."),
    }
    assert b"Other" not in memory.read_file()[0]


def test_one_odd_file_does_not_stop_a_folder(machine):
    folder = machine.home / "notes"
    (folder / "deep").mkdir(parents=True)
    (folder / "deep" / "a.md").write_text("Alpha.")
    (folder / "binary.md").write_bytes(b"\0\1\2")
    (folder / ".#a.md").write_text("An editor's lock.")
    assert "skipped binary.md: it is a binary file" in machine.run("import", folder).err
    assert [entry["file"] for entry in machine.json("list")] == ["deep/a.md"]


def test_what_cannot_be_imported_is_named(machine, memory):
    (machine.home / "empty").mkdir()
    (machine.home / "photo.png").write_bytes(b"\x89PNG")
    for name, error in (("missing.md", NotFound), ("empty", NotFound), ("photo.png", InvalidInput)):
        with pytest.raises(error, match=name):
            memory.import_notes(machine.home / name)


GUIDE = "# {0}\n\nBefore you push:\n\n```sh\nmake lint\n```\n\n"
GUIDE += "1. Build.\n2. Test {0}.\n\n- Use {0} mocks.\n"
CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is absent")


def write(machine, files):
    for name, text in files.items():
        (machine.project / name).parent.mkdir(parents=True, exist_ok=True)
        (machine.project / name).write_text(text)


def stored(memory):
    folder = memory.path()
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.md")}


def test_guides_of_one_name_stay_whole_and_apply_to_their_folders(machine, memory):
    write(machine, {f"{name}/AGENTS.md": GUIDE.format(name) for name in ("api", "web")})
    for name in ("api", "web"):
        machine.run("import", f"{name}/AGENTS.md")
    for name, other in (("api", "web"), ("web", "api")):
        assert stored(memory)[f"{name}/AGENTS.md"].endswith(GUIDE.format(name).encode())
        recalled = memory.context(file=f"{name}/main.py").text
        assert f"Use {name} mocks" in recalled
        assert other not in recalled


def test_other_files_of_one_name_stay_apart(machine, memory):
    write(machine, {f"{name}/notes.md": GUIDE.format(name) for name in ("old", "new")})
    for name in ("old", "new", "old", "new"):
        machine.run("import", f"{name}/notes.md")
    assert stored(memory) == {
        "notes.md": GUIDE.format("old").encode(),
        "new/notes.md": GUIDE.format("new").encode(),
    }


def test_what_the_source_deletes_goes_unless_it_was_edited_here(machine, memory):
    lines = [f"- {each}.\n" for each in ("Deploy from CI", "Use Postgres 15", "Mock time", "Lint")]
    write(machine, {"notes/ops.md": "".join(lines), "notes/old.md": "- Ship on CDs.\n"})
    machine.run("import", "notes")
    memory.edit(memory.entries()[2].id, text="Use Postgres 17.")
    memory.add("Added here.", file="ops.md")
    assert "has changed" not in machine.run("status").out
    write(machine, {"notes/ops.md": lines[3]})
    (machine.project / "notes/old.md").unlink()
    assert "notes has changed since its import" in machine.run("status").out

    machine.run("import", "notes")
    assert texts(memory) == ["Use Postgres 17.", "Lint.", "Added here."]
    write(machine, {"notes/ops.md": lines[2] + lines[3]})
    machine.run("import", "notes")
    assert "Mock time." in texts(memory)


def test_an_entry_of_one_s_own_outlives_its_twin_in_a_source(machine, memory):
    memory.add("Deploy from CI only.")
    for text in ("- Deploy from CI only.\n- Mock time.\n", "- Mock time.\n"):
        write(machine, {"MEMORY.md": text})
        machine.run("import", "MEMORY.md")
    assert sorted(texts(memory)) == ["Deploy from CI only.", "Mock time."]


def test_pointers_are_followed_within_the_project_and_the_rest_is_named(machine, memory):
    (machine.home / "private.md").write_text("- A private note.\n")
    rule = "---\nglobs: *.sql\n---\n\n- Never drop a column.\n"
    pointers = {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "- Lint.\n- See @../private.md\n"}
    write(machine, {**pointers, ".cursor/rules/sql.mdc": rule, ".cursor/rules/logo.png": ""})
    assert "@../private.md in AGENTS.md: it is outside" in machine.run("import", "CLAUDE.md").err
    assert texts(memory) == ["Lint.", "See @../private.md"]
    assert "logo.png" in machine.run("import", ".cursor/rules").err
    assert memory.entries()[-1].paths == ("*.sql",)


def test_a_store_that_the_first_release_imported_into_carries_on(machine, memory, release):
    write(machine, {"api/AGENTS.md": "- Deploy from CI.\n- Use Postgres 15 in tests.\n- Lint.\n"})
    machine.spawn("import", "api/AGENTS.md", env=release(FIRST))
    write(machine, {"api/AGENTS.md": "- Use Postgres 16 in tests.\n- Lint.\n"})
    machine.run("import", "api/AGENTS.md")
    assert texts(memory)[-2:] == ["Use Postgres 16 in tests.", "Lint."]
    assert list(stored(memory)) == ["AGENTS.md"]
    assert "Deploy from CI." not in texts(memory)


@needs_corpus
def test_every_real_version_in_turn_leaves_the_last(machine, memory):
    for number, text in enumerate(json.loads((CORPUS / "qmd-project-versions.json").read_text())):
        write(machine, {"CLAUDE.md": text})
        memory.import_notes(machine.project / "CLAUDE.md")
        if number == 20:
            assert stored(memory) == {"CLAUDE.md": text.encode()}
            own = memory.add("An entry of our own.", file="CLAUDE.md", section="Ours")
    alone = machine.memory("global")
    alone.import_notes(machine.project / "CLAUDE.md")
    placed = [[(e.section, e.text) for e in m.entries() if e.id != own.id] for m in (memory, alone)]
    assert placed[0] == placed[1]


@needs_corpus
@pytest.mark.parametrize("name", ["notes", "claude-code-memory"])
def test_real_files_one_at_a_time_give_the_bytes_of_their_folder(machine, memory, name):
    for file in (CORPUS / name).iterdir():
        memory.import_notes(file)
    machine.memory("global").import_notes(CORPUS / name)
    assert stored(memory) == stored(machine.memory("global"))
    assert stored(memory) == {file.name: file.read_bytes() for file in (CORPUS / name).iterdir()}


@pytest.fixture
def rules(machine):
    """A project's folder of rules, with a private file outside the project."""
    machine.git("init", "-q")
    (machine.home / "private").mkdir()
    (machine.home / "private" / "diary.md").write_text("- Private.\n")
    (folder := machine.project / ".roo" / "rules").mkdir(parents=True)
    return folder


@pytest.mark.parametrize("flags", [(), ("--global",)])
def test_a_link_out_of_a_folder_is_taken_only_by_name(machine, rules, flags):
    memory = machine.memory("global" if flags else "project")
    (rules / "b.md").symlink_to(machine.home / "private" / "diary.md")
    assert "b.md is a link that leads out" in machine.run("import", rules, *flags, code=1).err
    (rules / "a.md").write_text("- Public.\n")
    assert "b.md is a link that leads out" in machine.run("import", rules, *flags).err
    assert texts(memory) == ["Public."]
    machine.run("import", rules / "b.md", *flags)
    machine.run("import", rules, *flags)
    assert texts(memory) == ["Public.", "Private."]


@pytest.mark.parametrize("command", ["import .roo/rules", "setup --yes"])
def test_a_file_that_becomes_a_link_out_is_not_followed(machine, memory, rules, command):
    (machine.project / "shared.md").write_text("- Shared.\n")
    (rules / "a.md").symlink_to("../../shared.md")
    (rules / "b.md").write_text("- Public.\n")
    machine.run("import", rules)
    (rules / "b.md").unlink()
    (rules / "b.md").symlink_to(machine.home / "private" / "diary.md")
    machine.run(*command.split(), env={"PATH": ""})
    assert texts(memory) == ["Shared.", "Public."]


@pytest.mark.parametrize(
    ("link", "given"), [(".roo/rules/x", ".roo/rules/x"), ("up", "up/private")]
)
def test_a_folder_behind_a_link_out_is_taken_only_by_its_real_path(
    machine, memory, rules, link, given
):
    private = machine.home / "private"
    (machine.project / link).symlink_to(private if link == given else machine.home)
    assert f"import {private} by name" in machine.run("import", given, code=1).err
    assert texts(memory) == []
    machine.run("import", private)
    assert texts(memory) == ["Private."]
