import pytest


def test_add_list_edit_and_forget(machine, transcript):
    transcript(
        machine,
        """
        $ gitmem list
        $ gitmem add "Never run migrations against staging." --type rule --pin
        $ gitmem add "Tests need Postgres 15 on port 5433." --expires 2999-01-01
        $ gitmem list
        $ gitmem edit b960b4cd --text "Tests need Postgres 16 on port 5433."
        $ gitmem search postgres
        $ gitmem forget b960b4cd --reason "we moved to SQLite"
        $ gitmem search postgres
        $ gitmem list --at HEAD~1 --type fact
        """,
    )


def test_forgetting_everything_needs_a_yes(noted, transcript):
    transcript(
        noted,
        """
        $ gitmem forget --all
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


def test_status_shows_hand_edits_until_they_are_committed(noted, transcript):
    file = noted.memory().path() / "MEMORY.md"
    file.write_bytes(file.read_bytes().replace(b"every commit", b"every push"))
    assert "Run the linter before every [-commit-]{+push+}." in noted.run("status").out
    transcript(
        noted,
        """
        $ gitmem reconcile
        $ gitmem reconcile
        """,
    )
    assert noted.run("status").out.endswith("Sync:  no remote\nNothing needs attention.\n")


def test_settings(machine, transcript):
    transcript(
        machine,
        """
        $ gitmem config get prompt_budget
        $ gitmem config set prompt_budget 1000
        $ gitmem config set prompt_budget 10
        $ gitmem config get prompt_budget
        $ gitmem config unset prompt_budget
        """,
    )
    assert machine.json("config", "list")["prompt_budget"] == 4096
