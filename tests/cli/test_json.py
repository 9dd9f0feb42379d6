"""The keys and exit codes that scripts depend on."""

import json

import pytest

ENTRY = {
    "id",
    "text",
    "type",
    "section",
    "file",
    "line",
    "scope",
    "confidence",
    "importance",
    "pinned",
    "expires",
    "conflict",
}
HIT = ENTRY | {"path", "snippet", "score"}
REVISION = {"rev", "scope", "kind", "time", "machine", "summary", "added", "changed", "removed"}
CHANGE = {"op", "id", "before", "after", "sources", "reason"}
OUTCOME = {"rev", "changes", "kept"}
RUN = {"status", "run", "rev", "changes"}


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("add new", ENTRY),
        ("edit b960b4cd --pin", ENTRY),
        ("forget b960b4cd", OUTCOME),
        ("import MEMORY.md", OUTCOME),
        ("rollback HEAD --yes", OUTCOME),
        ("restore HEAD --yes", OUTCOME),
        ("reconcile", OUTCOME),
        ("show HEAD", REVISION | {"changes"}),
        ("status", {"hand_edits", "conflicts", "held", "sync", "skipped"}),
        ("gc", {"packed", "pruned"}),
        ("config list", {"enabled", "search.score_floor"}),
    ],
)
def test_objects(noted, command, keys):
    assert keys <= noted.json(*command.split()).keys()


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("list", ENTRY),
        ("search postgres", HIT),
        ("log", REVISION),
        ("diff", CHANGE),
        ("blame", {"entry", "revision"}),
        ("project list", {"id", "name"}),
    ],
)
def test_arrays(noted, command, keys):
    items = noted.json(*command.split())
    assert items
    assert all(keys <= item.keys() for item in items)


def test_a_run(noted):
    plan = {"operations": [{"op": "add", "text": "New.", "type": "fact", "reason": "seen"}]}
    run = noted.json("dream", "--plan", "-", stdin=json.dumps(plan))
    assert run.keys() >= RUN
    assert (run["status"], run["changes"][0]["reason"]) == ("applied", "seen")


def test_path_is_a_string(machine):
    assert machine.json("path") + "\n" == machine.run("path").out
    assert machine.json("path", "-g") == str(machine.store / "memory" / "global")


@pytest.mark.parametrize(
    "command", ["list", "search x", "log", "blame", "conflicts", "remote list", "project list"]
)
def test_nothing_found_is_a_success_with_nothing_on_stdout(machine, command):
    assert machine.json(*command.split()) == []
    assert machine.run(*command.split()).out == ""


@pytest.mark.parametrize(
    "command",
    [
        "forget ffffffff",
        "show nowhere",
        "import missing.md",
        "dream --plan missing.json",
        "config get nothing",
    ],
)
def test_a_failure_exits_1_and_names_its_cause_on_stderr(noted, command):
    result = noted.run(*command.split(), "--json", code=1)
    assert result.out == ""
    assert result.err.startswith("error: ")
    assert command.split()[-1] in result.err
