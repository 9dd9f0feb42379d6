"""Plain markdown for other tools."""

import os
import subprocess
import sys

import pytest

from gitmem._entries.marked_block import END, START
from gitmem._home import disk

RULE = "Never run migrations against staging, since it is shared."


@pytest.fixture
def noted(machine, memory):
    memory.add(RULE, type="rule")
    memory.add("Amounts are cents.", type="rule", paths="billing/**")
    memory.add("Rates are cached for an hour.", topic="rates")
    memory.add("Always answers late.", file="claude-code/user.md")
    machine.memory("global").add("Always use tabs.")
    machine.memory("global").add("Works at night.", file="PROFILE.md")
    return machine


def test_it_gives_rules_and_a_map_and_nothing_personal_unless_asked(noted):
    text = noted.run("export").out
    assert all(each in text for each in (f"- {RULE}", "For `billing/**`", "- MEMORY-rates.md"))
    assert not any(each in text for each in ("cached", "late", "tabs", "night", "gitmem:"))
    for flag, words, other in (("global", "tabs", "night"), ("profile", "night", "tabs")):
        text = noted.run("export", f"--with-{flag}").out
        assert words in text
        assert other not in text


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_a_block_is_kept_current_and_neither_imported_nor_injected(noted, memory, codec):
    file, own = noted.project / "AGENTS.md", "# Guide\r\n\r\n- Always lint before you push.\r\n"
    file.write_bytes(own.encode(codec))
    (noted.project / "CLAUDE.md").symlink_to("AGENTS.md")
    noted.run("import", "AGENTS.md")
    noted.run("export", "--to", "CLAUDE.md")
    text = file.read_bytes().decode(codec)
    assert text.startswith(f"{own}\r\n{START}\r\n")
    assert (text.count(RULE), text.count("Always lint")) == (1, 1)

    assert noted.json("import", "AGENTS.md")["changes"] == []
    assert RULE not in memory.context(client="codex").text
    assert noted.json("status")["warnings"] == []
    memory.forget(memory.search("migrations")[0].id)
    assert "an export is out of date" in noted.run("status").out
    noted.run("export", "--to", "AGENTS.md")
    assert RULE not in file.read_bytes().decode(codec)
    assert not noted.json("export", "--to", "AGENTS.md")["changed"]


def test_no_entry_ends_the_block_and_broken_marks_change_nothing(noted, memory):
    file = noted.project / "AGENTS.md"
    memory.add(f"Never write this:\n\n{END}", type="rule")
    for _ in range(2):
        noted.run("export", "--to", file)
    assert file.read_text().count(END) == 1
    file.write_text(broken := file.read_text().replace(END, "My own words."))
    assert "do not make one pair" in noted.run("export", "--to", file, code=1).err
    assert file.read_text() == broken


def export_killed(machine, folder, at):
    """The process dies when it calls that function of `os` for the first time."""
    script = (
        f"import os, gitmem; os.{at} = lambda *_: os._exit(9); gitmem.Memory().export('AGENTS.md')"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, env=os.environ | machine.env)
    assert done.returncode == 9


@pytest.mark.parametrize("at", ["fsync", "chmod", "replace"])
@pytest.mark.parametrize("place", ["api", "worktree"])
def test_a_kill_leaves_the_checkout_as_it_was(machine, place, at):
    (machine.project / "AGENTS.md").write_text("# Guide\n")
    for call in ("init -q", "add .", "commit -qm Start", "worktree add -q ../worktree"):
        machine.git(*call.split())
    folder = machine.home / place
    machine.run("add", RULE, "--type", "rule", cwd=folder)
    machine.run("export", cwd=folder)
    export_killed(machine, folder, at)
    assert list(machine.project.glob(".git/AGENTS.md.*"))
    assert machine.git("status", "--porcelain", "--ignored", cwd=folder) == ""
    machine.run("export", "--to", "AGENTS.md", cwd=folder)
    assert machine.git("status", "--porcelain", cwd=folder) == " M AGENTS.md\n"
    assert not list(machine.project.glob(".git/AGENTS.md.*"))


def test_outside_a_checkout_the_next_export_removes_what_a_kill_left(noted):
    (noted.project / "AGENTS.md.old.tmp").write_text("The user's own.")
    noted.run("export")
    export_killed(noted, noted.project, "replace")
    assert len(os.listdir(noted.project)) == 2
    noted.run("export", "--to", "AGENTS.md")
    assert sorted(os.listdir(noted.project)) == ["AGENTS.md", "AGENTS.md.old.tmp"]


def test_a_git_folder_that_cannot_be_used_is_done_without(tmp_path):
    disk.replace_keeping_mode(str(tmp_path / "a.md"), b"New.", 0o640, str(tmp_path / "gone"))
    assert os.listdir(tmp_path) == ["a.md"] and (tmp_path / "a.md").read_bytes() == b"New."


def test_it_warns_of_what_codex_will_not_read(noted, memory):
    def warning(*to):
        return noted.run("export", *(["--to", *to] if to else [])).err

    assert warning("AGENTS.md") == ""
    rules = "".join(f"- Never call service {n}: {'é' * 200}.\n" for n in range(90))
    (memory.path() / "MEMORY-many.md").write_text(rules, encoding="utf-8")
    for to in (["AGENTS.md"], ["AGENTS.md"], []):
        assert "Codex reads only the first 32 KB" in warning(*to)
    assert warning("CLAUDE.md") == ""
    (noted.home / ".codex").mkdir()
    (noted.home / ".codex/config.toml").write_text("project_doc_max_bytes = 65536")
    assert warning("AGENTS.md") == ""


def test_the_files_above_count_towards_codexs_limit(machine):
    machine.git("init", "-q")
    machine.run("add", RULE, "--type", "rule")
    (machine.project / "AGENTS.md").write_text("word " * 6550)
    (machine.project / "web").mkdir()
    assert "project_doc_max_bytes" in machine.run("export", "--to", "web/AGENTS.md").err
