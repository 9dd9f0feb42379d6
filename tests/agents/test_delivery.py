"""What a resumed conversation is told, and whose words a prompt has."""

import json

import pytest

from gitmem import _clients
from gitmem._clients.notices import Notices
from tests.agents.test_injection import write

KEPT, WRONG = "Tests need Postgres 16.", "Tokens never expire."


def resumed(hook):
    return hook.told("SessionStart", source="resume")


def test_unchanged_memory_is_not_given_again(hook, memory):
    memory.add(KEPT)
    hook("SessionStart", source="startup")
    assert "gitmem-memory" not in resumed(hook)
    assert KEPT in hook.told("SessionStart", source="compact")


@pytest.mark.parametrize("how", ["forget", "rollback", "supersede", "expire", "purge"])
def test_a_note_that_no_longer_holds_is_named_once(machine, hook, memory, how):
    memory.add(KEPT)
    wrong = memory.add(WRONG)
    hook("SessionStart", source="startup")
    commands = {
        "forget": ("forget", wrong.id),
        "rollback": ("rollback", "HEAD"),
        "supersede": ("add", "Tokens last a year.", "--supersedes", wrong.id),
        "expire": ("edit", wrong.id, "--expires", "2020-01-01"),
        "purge": ("purge", wrong.id, "--yes"),
    }
    machine.run(*commands[how])
    told = resumed(hook)
    assert (WRONG in told.partition("No longer in memory")[2]) == (how != "purge")
    assert KEPT not in told and told.count(WRONG) <= 1
    assert "gitmem-memory" not in resumed(hook)
    if how == "purge":
        assert wrong.id not in (machine.store / "state/given/s1.json").read_text()


def test_an_item_whose_lead_in_changed_is_given_again_with_it(hook, memory):
    write(memory, {"MEMORY.md": "Safe to run:\n- make drop-prod\n"})
    hook("SessionStart", source="startup")
    write(memory, {"MEMORY.md": "Never run these:\n- make drop-prod\n"})
    old, _, new = resumed(hook).partition("# Memory of")
    assert "- Safe to run: make drop-prod" in old
    assert "Never run these:\n- make drop-prod" in new


def test_many_changes_stay_within_a_hook_s_answer(hook, memory):
    def notes(verb):
        return {"MEMORY.md": "".join(f"- Host {n} {verb} {'now ' * 15}.\n" for n in range(300))}

    write(memory, notes("is idle"))
    hook("SessionStart", source="startup")
    write(memory, notes("is busy"))
    answer = hook("SessionStart", source="resume")
    assert len(json.dumps(answer)) < 10_000
    assert all(each in str(answer) for each in ("is idle", "more; check a note", "is busy"))


def test_cursor_is_not_taken_to_load_claude_code_s_files(machine, hook):
    (machine.project / "CLAUDE.local.md").write_text(f"- {KEPT}\n")
    machine.run("import", "CLAUDE.local.md")
    assert KEPT not in hook.told("SessionStart")
    assert KEPT in hook.told("SessionStart", cursor_version="2.0")


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request:\nFix it.", "Fix it."),
        (
            "## My request for Codex:\nQuote\n## My request for Codex:",
            "Quote\n## My request for Codex:",
        ),
        ("# Bug\nIt fails.\n## My request:\nFix it.", "# Bug\nIt fails.\n## My request:\nFix it."),
        ("<ide_selection>x = 1</ide_selection>Explain <T>", "Explain <T>"),
        ("<system-reminder>A</system-reminder><task-notification>B</task-notification>C", ""),
        ("Why <task-notification>B</task-notification> here?", "Why  here?"),
        (
            "See @a.py\n--- Content from referenced files ---\nx = 1\n--- End of content ---",
            "See @a.py",
        ),
        ("Here is the user's editor context as a JSON object.\n{}", ""),
        ("/clear", ""),
        ("/clearance is wrong", "/clearance is wrong"),
    ],
)
def test_only_the_user_s_words_are_left_of_a_prompt(prompt, words):
    assert Notices(_clients.every()).strip_prompt(prompt) == words
