import pytest


def test_add_list_edit_and_forget(machine, transcript):
    transcript(
        machine,
        """
        $ gitmem list
        No entries in project api.
        No agent is connected: `gitmem setup`
        Store a first note: `gitmem add TEXT`
        $ gitmem add "Never run migrations against staging." --type rule --pin
        Stored in MEMORY.md: Rules
          ac3f4ce7  Never run migrations against staging.  (pinned)
        $ gitmem add "Tests need Postgres 15 on port 5433." --expires 2999-01-01
        Stored in MEMORY.md: Knowledge
          b960b4cd  Tests need Postgres 15 on port 5433.  (expires 2999-01-01)
        $ gitmem list
        Rules
          ac3f4ce7  Never run migrations against staging.  (pinned)

        Knowledge
          b960b4cd  Tests need Postgres 15 on port 5433.  (expires 2999-01-01)
        $ gitmem edit b960b4cd --text "Tests need Postgres 16 on port 5433."
        Stored in MEMORY.md: Knowledge
          b960b4cd  Tests need Postgres 16 on port 5433.  (expires 2999-01-01)
        $ gitmem search postgres
        b960b4cd  Tests need Postgres 16 on port 5433.  (expires 2999-01-01)
                  MEMORY.md:7  Knowledge  score 0.79
        $ gitmem forget b960b4cd --reason "we moved to SQLite"
        Forgot: 1 removed.

        Knowledge
          - b960b4cd  Tests need Postgres 16 on port 5433.  (expires 2999-01-01)
                      why: we moved to SQLite

        Undo it: gitmem rollback rev0004
        $ gitmem search postgres
        No hits. --scope all looks further.
        $ gitmem list --at HEAD~1 --type fact
        Knowledge
          b960b4cd  Tests need Postgres 16 on port 5433.  (expires 2999-01-01)
        """,
    )


def test_forgetting_everything_needs_a_yes(noted, transcript):
    transcript(
        noted,
        """
        $ gitmem forget --all
        error: forgetting all of project api (5 entries) needs confirmation
        hint: add --yes
        [exit 1]
        """,
    )
    assert len(noted.json("list")) == 5
    assert len(noted.json("forget", "--all", "--yes")["changes"]) == 5
    assert noted.json("list") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_stdin_is_read_in_the_encodings_that_shells_use(machine, encoding):
    typed = "Café costs 3 €\r\nsecond line\r\n".encode(encoding)
    assert machine.json("add", "-", stdin=typed)["text"] == "Café costs 3 €\nsecond line"


def test_a_text_may_start_with_a_dash(machine):
    machine.run("add", "--", "--force is never safe here")
    assert [entry["text"] for entry in machine.json("list")] == ["--force is never safe here"]


def test_scope_flags_pick_separate_memories(machine):
    other = machine.home / "web"
    other.mkdir()
    flags = [(), ("-g",), ("--session", "abc"), ("--project", other)]
    for number, flag in enumerate(flags):
        machine.run("add", f"note {number}", *flag)
    for number, flag in enumerate(flags):
        assert [entry["text"] for entry in machine.json("list", *flag)] == [f"note {number}"]


def test_status_shows_hand_edits_until_they_are_committed(noted):
    file = noted.memory().path() / "MEMORY.md"
    file.write_bytes(file.read_bytes().replace(b"every commit", b"every push"))
    assert "Run the linter before every [-commit-]{+push+}." in noted.run("status").out
    assert noted.run("reconcile").out.startswith("Committed hand edits: 1 changed.")
    assert noted.run("reconcile").out == "No hand edits.\n"
    assert "1 revision to see with gitmem review" in noted.run("status").out
    noted.run("review")
    noted.run("install", "codex")
    assert noted.run("status").out.endswith("Sync:  no remote\nNothing needs attention.\n")


def test_settings(machine, transcript):
    transcript(
        machine,
        """
        $ gitmem config get prompt_budget
        4096
        $ gitmem config set prompt_budget 1000
        prompt_budget = 1000
        $ gitmem config set prompt_budget 10
        error: prompt_budget must be a whole number, 256 or more, but is "10"
        hint: its default is 4096
        [exit 1]
        $ gitmem config get prompt_budget
        1000
        $ gitmem config unset prompt_budget
        prompt_budget = 4096 (the default)
        """,
    )
    assert machine.json("config", "list")["prompt_budget"] == 4096
