import json
from datetime import UTC, datetime

import pytest

from gitmem._cli.views.history import ago

PLAN = [
    {"op": "remove", "id": "ac3f4ce7", "reason": "not mentioned lately"},
    {
        "op": "update",
        "id": "b960b4cd",
        "text": "Tests need Postgres 16 on port 5433.",
        "reason": "upgraded",
    },
    {
        "op": "merge",
        "ids": ["52ef215e", "e14aca8d"],
        "text": "The payment tests are flaky without --serial.",
        "reason": "one fact",
    },
    {"op": "move", "id": "b3c45300", "topic": "style", "reason": "about style"},
    {"op": "add", "text": "Deploys happen on Tuesdays.", "type": "rule", "reason": "said twice"},
]


@pytest.fixture
def dreamed(noted):
    noted.run("dream", "--plan", "-", "--force", stdin=json.dumps({"operations": PLAN}))
    return noted


def test_a_dream_is_shown_change_by_change(dreamed, transcript):
    transcript(
        dreamed,
        """
        $ gitmem log
        $ gitmem diff dream
        $ gitmem blame
        $ gitmem blame b960b4cd
        """,
    )


def test_a_rollback_says_which_later_edit_it_kept(dreamed, transcript):
    dreamed.run("edit", "b960b4cd", "--text", "Tests need Postgres 17 on port 5433.")
    transcript(
        dreamed,
        """
        $ gitmem rollback --entry ac3f4ce7 --dry-run
        $ gitmem rollback
        $ gitmem rollback
        """,
    )


def test_metadata_changes_are_put_in_words(noted, transcript):
    noted.run("edit", "b960b4cd", "--pin", "--confidence", "0.5", "--expires", "2999-01-01")
    transcript(
        noted,
        """
        $ gitmem diff
        $ gitmem restore HEAD~1
        """,
    )


def test_the_undo_command_keeps_the_scope_flag(machine, transcript):
    machine.run("add", "-g", "I prefer short answers.")
    transcript(
        machine,
        """
        $ gitmem log --all -p
        $ gitmem diff -g
        $ gitmem rollback rev0001 --global
        """,
    )


def test_a_misspelt_revision_is_named(dreamed, transcript):
    transcript(
        dreamed,
        """
        $ gitmem show dreem
        """,
    )


def test_show_gives_who_and_why(dreamed):
    shown = dreamed.run("show", "dream").out
    assert shown.startswith(f"revision  {dreamed.json('log')[0]['rev']}\nkind      dream\n")
    assert all(f"why: {operation['reason']}\n" in shown for operation in PLAN)


def test_a_raw_diff_is_a_patch_that_git_applies(dreamed):
    patch = dreamed.home / "dream.patch"
    patch.write_bytes(dreamed.run("diff", "--raw").out.encode())
    folder = dreamed.memory().path()
    dreamed.git("apply", "--reverse", patch, cwd=folder)
    assert (folder / "MEMORY.md").read_bytes() == dreamed.git(
        "show", "HEAD~1:MEMORY.md", cwd=folder
    ).encode()


@pytest.mark.parametrize(
    ("time", "words"),
    [
        ("2026-06-15T11:59:30+00:00", "just now"),
        ("2026-06-15T13:58:00+02:00", "2 min ago"),
        ("2026-06-15T10:30:00+00:00", "1 hour ago"),
        ("2026-06-12T11:00:00+00:00", "3 days ago"),
    ],
)
def test_times_are_relative(time, words):
    assert ago(time, datetime(2026, 6, 15, 12, tzinfo=UTC)) == words
