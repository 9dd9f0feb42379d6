import re
import sys
from pathlib import Path

import pytest


@pytest.fixture
def editor(tmp_path):
    """The environment for an editor that runs some Python on `draft`."""

    def make(*statements):
        script = tmp_path / "editor.py"
        prelude = ["import pathlib, subprocess, sys", "draft = pathlib.Path(sys.argv[1])"]
        script.write_text("\n".join([*prelude, *statements]))
        return {"EDITOR": f'"{sys.executable}" "{script}"', "TMPDIR": str(tmp_path)}

    return make


UPGRADE = "draft.write_bytes(draft.read_bytes().replace(b'Postgres 15', b'Postgres 16'))"


def texts(machine):
    return [entry["text"] for entry in machine.json("list")]


def kept_draft(result):
    return Path(re.search(r"kept in (.*)", result.err)[1]).read_text()


def test_a_save_is_merged_with_what_was_stored_meanwhile(noted, editor, tmp_path):
    meanwhile = "subprocess.check_call([sys.executable, '-m', 'gitmem', 'add', 'Meanwhile.'])"
    result = noted.spawn("edit", env=editor(meanwhile, UPGRADE))
    assert result.out.startswith("Saved: 1 changed.\n")
    assert {"Meanwhile.", "Tests need Postgres 16 on port 5433."} <= set(texts(noted))
    assert not list(tmp_path.glob("gitmem-edit-*"))


def test_an_id_alone_opens_that_entry(noted, editor):
    entry = noted.json("edit", "b960b4cd", env=editor(UPGRADE))
    assert (entry["id"][:8], entry["text"]) == ("b960b4cd", "Tests need Postgres 16 on port 5433.")


def test_leaving_without_a_change_commits_nothing(noted, editor):
    assert noted.run("edit", env=editor()).out == "Nothing changed.\n"
    assert len(noted.json("log")) == 1


def test_an_editor_that_fails_stores_nothing_and_keeps_the_draft(noted, editor):
    result = noted.spawn("edit", env=editor(UPGRADE, "sys.exit(3)"), code=1)
    assert "Postgres 16" in kept_draft(result)
    assert "Tests need Postgres 15 on port 5433." in texts(noted)


def test_a_text_that_is_refused_is_kept(noted, editor):
    result = noted.spawn("edit", "b960b4cd", env=editor("draft.write_text('x' * 70_000)"), code=1)
    assert kept_draft(result) == "x" * 70_000


def test_no_editor_is_guessed_without_a_terminal(noted):
    assert noted.run("edit", code=1).err.startswith("error: there is no editor to open\nhint: ")
