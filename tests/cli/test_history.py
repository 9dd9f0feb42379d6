import json
from datetime import UTC, datetime

import pytest

from gitmem._format import ago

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
        rev0002  just now  dream   laptop  +1 ~3 -2  Dropped: Never run migrations against staging; new: Deploys happen on Tuesdays (+3)
        rev0001  just now  import  laptop  +5        Import MEMORY.md
        $ gitmem diff dream
        rev0002  just now  dream  laptop  +1 ~3 -2  Dropped: Never run migrations against staging; new: Deploys happen on Tuesdays (+3)

        MEMORY.md: Rules
          - ac3f4ce7  Never run migrations against staging.
                      why: not mentioned lately
          + 661bc604  Deploys happen on Tuesdays.
                      why: said twice
        MEMORY.md: Knowledge
          ~ b960b4cd  Tests need Postgres [-15-]{+16+} on port 5433.
                      why: upgraded
          & 52ef215e  these 2 entries
                        52ef215e  The payment tests are flaky in parallel.
                        e14aca8d  Pass --serial to the payment tests.
                      became this
                        The payment tests are flaky without --serial.
                      why: one fact
        MEMORY-style.md: Rules
          > b3c45300  Run the linter before every commit.
                      moved here from MEMORY.md: Rules
                      why: about style

        Undo all of it: gitmem rollback rev0002    One entry: add --entry ac3f4ce7
        $ gitmem blame
        MEMORY.md: Rules
          661bc604  rev0002  just now  dream  laptop  Deploys happen on Tuesdays.
        MEMORY.md: Knowledge
          b960b4cd  rev0002  just now  dream  laptop  Tests need Postgres 16 on port 5433.
          52ef215e  rev0002  just now  dream  laptop  The payment tests are flaky without --serial.
        MEMORY-style.md: Rules
          b3c45300  rev0002  just now  dream  laptop  Run the linter before every commit.
        $ gitmem blame b960b4cd
        rev0002  just now  dream   laptop  Dropped: Never run migrations against staging; new: Deploys happen on Tuesdays (+3)
          ~ b960b4cd  Tests need Postgres [-15-]{+16+} on port 5433.
                      why: upgraded
        rev0001  just now  import  laptop  Import MEMORY.md
          + b960b4cd  Tests need Postgres 15 on port 5433.
        """,
    )


def test_a_rollback_says_which_later_edit_it_kept(dreamed, transcript):
    dreamed.run("edit", "b960b4cd", "--text", "Tests need Postgres 17 on port 5433.")
    transcript(
        dreamed,
        """
        $ gitmem rollback --entry ac3f4ce7 --dry-run
        Would roll back part of rev0002 (dream): 1 added.

        Rules
          + ac3f4ce7  Never run migrations against staging.

        Nothing was changed.
        $ gitmem rollback
        Rolled back part of rev0002 (dream): 2 added, 1 removed, 1 changed, 1 moved.

        Rules
          + ac3f4ce7  Never run migrations against staging.
          - 661bc604  Deploys happen on Tuesdays.
          > b3c45300  Run the linter before every commit.
                      moved here from MEMORY-style.md: Rules
        Knowledge
          ~ 52ef215e  The payment tests are flaky [-without --serial-]{+in parallel+}.
          + e14aca8d  Pass --serial to the payment tests.

        Left 1 entry as it is
          = b960b4cd  Tests need Postgres 17 on port 5433.
        b960b4cd was edited after that dream, and keeps that edit.

        Undo it: gitmem rollback rev0004
        $ gitmem rollback
        Nothing was rolled back.

        Left 1 entry as it is
          = b960b4cd  Tests need Postgres 17 on port 5433.
        b960b4cd was edited after that dream, and keeps that edit.
        """,
    )


def test_metadata_changes_are_put_in_words(noted, transcript):
    noted.run("edit", "b960b4cd", "--pin", "--confidence", "0.5", "--expires", "2999-01-01")
    transcript(
        noted,
        """
        $ gitmem diff
        rev0002  just now  manual  laptop  ~1  Edit "Tests need Postgres 15 on port 5433."

        Knowledge
          ~ b960b4cd  Tests need Postgres 15 on port 5433.
                      pinned; confidence set to 0.5; expiry set to 2999-01-01; now a rule

        Undo it: gitmem rollback rev0002
        $ gitmem restore HEAD~1
        Restored to rev0001 (import): 1 changed.

        Knowledge
          ~ b960b4cd  Tests need Postgres 15 on port 5433.
                      unpinned; confidence cleared (was 0.5); expiry cleared (was 2999-01-01); no longer a rule

        Undo it: gitmem rollback rev0003
        """,
    )


def test_the_undo_command_keeps_the_scope_flag(machine, transcript):
    machine.run("add", "-g", "I prefer short answers.")
    transcript(
        machine,
        """
        $ gitmem log --all -p
        rev0001  just now  manual  laptop  global memory  +1  I prefer short answers.
          Knowledge
            + 3bf11175  I prefer short answers.
        $ gitmem diff -g
        rev0001  just now  manual  laptop  +1  I prefer short answers.

        Knowledge
          + 3bf11175  I prefer short answers.

        Undo it: gitmem rollback rev0001 --global
        $ gitmem rollback rev0001 --global
        Rolled back rev0001 (manual): 1 removed.

        Knowledge
          - 3bf11175  I prefer short answers.

        Undo it: gitmem rollback rev0002 --global
        """,
    )


def test_a_misspelt_revision_is_named(dreamed, transcript):
    transcript(
        dreamed,
        """
        $ gitmem show dreem
        error: no revision "dreem" in project api
        hint: did you mean "dream"?
        [exit 1]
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


def test_review_shows_a_dream_once_with_the_command_that_rolls_it_back(dreamed, transcript):
    transcript(
        dreamed,
        """
        $ gitmem review
        Dropped: Never run migrations against staging; new: Deploys happen on Tuesdays (+3)
          dream on laptop, just now, project api
          MEMORY.md: Rules
            - ac3f4ce7  rule: Never run migrations against staging.
                        why: not mentioned lately
          MEMORY.md: Rules
            + 661bc604  rule: Deploys happen on Tuesdays.
                        why: said twice
          MEMORY.md: Knowledge
            ~ b960b4cd  Tests need Postgres [-15-]{+16+} on port 5433.
                        why: upgraded
            & 52ef215e  these 2 entries
                          52ef215e  The payment tests are flaky in parallel.
                          e14aca8d  Pass --serial to the payment tests.
                        became this
                          The payment tests are flaky without --serial.
                        why: one fact
          MEMORY-style.md: Rules
            > b3c45300  rule: Run the linter before every commit.
                        moved here from MEMORY.md: Rules
                        why: about style
          Undo: gitmem rollback rev0002
        $ gitmem review
        Nothing is new.
        No agent is connected: `gitmem setup`
        $ gitmem diff dream --stat
        MEMORY.md        1 added, 1 removed, 1 changed, 1 merged
        MEMORY-style.md  1 moved
        """,
    )


def test_a_conversation_given_as_a_session_is_pointed_to_its_filter(machine):
    machine.memory(agent="codex", conversation="7c1e40b2").add("Deploys need the VPN.")
    result = machine.run("log", "--session", "7c1e40b2", code=None)
    assert "--conversation 7c1e40b2" in result.out + result.err
