"""Both sides rearrange one part of a file, and no entry is left under a stranger."""

import pytest

from tests.entries.scopes import entries, merged
from tests.entries.test_merge import both_ways
from tests.entries.test_places import ROLLBACK, places

LINT = "- make lint\n- make test\n"
DEPLOY = "- make deploy\n- make db-reset\n"
SAFE = f"## Safe\n\n{LINT}{DEPLOY}"
FRONT = "---\npaths: src/**\n---\n\n"


def test_a_new_passage_brings_back_the_section_that_was_cut_above_it():
    kept = "## Safe\n\n- make lint\n"
    base = f"{kept}\n## Never\n\n{DEPLOY}"
    added = "\nOn Fridays:\n\n- make release\n\n"
    result = places(both_ways(base, f"{kept}\n\n", base + added))
    assert result["make release"] == ("MEMORY.md", "Never", "On Fridays:")
    assert "make deploy" not in result


@pytest.mark.parametrize("options", [{}, ROLLBACK])
def test_a_new_heading_keeps_its_entries_when_their_section_moves_twice(options):
    base = {"a.md": f"# Make\n\n{SAFE}", "b.md": "# Other\n"}
    moved = {"a.md": "# Make\n", "b.md": f"# Other\n\n{SAFE}"}
    parted = {**base, "a.md": f"# Make\n\n## Never\n\n{DEPLOY}", "c.md": f"## Safe\n\n{LINT}"}
    for sides in ((moved, parted), (parted, moved)):
        result = {
            entry.text: entry.section[-1] for entry in entries(merged(base, *sides, **options))
        }
        assert result == {
            "make lint": "Safe",
            "make test": "Safe",
            "make deploy": "Never",
            "make db-reset": "Never",
        }


def test_a_heading_that_returns_captures_nothing():
    steps = "Run:\n\n- make deploy\n"
    base = f"## Safe\n\n{LINT}\n## Slow\n\n- make all\n- make docs\n\n{steps}"
    ours = base.replace(LINT, f"{LINT}- make check\n")
    result = places(both_ways(base, ours, f"## Never\n\n{steps}"))
    assert result["make check"] == ("MEMORY.md", "Safe")
    assert result["make deploy"] == ("MEMORY.md", "Never", "Run:")


def test_an_emptied_lead_in_does_not_claim_the_next_one():
    base = "Never run:\n\n- make deploy\n- make db-reset\n\nAlways run:\n\n- make lint\n"
    sides = (base.replace(line, "") for line in DEPLOY.splitlines(True))
    assert places(both_ways(base, *sides))["make lint"] == ("MEMORY.md", "Always run:")


def test_steps_that_go_home_keep_their_order():
    steps = ["Stop the workers.", "Take a backup.", "Run the migrations.", "Check the logs."]

    def upgrade(chosen):
        return "To upgrade:\n\n" + "".join(f"1. {step}\n" for step in chosen)

    make, ask = f"## Make\n\n{LINT}\n", f"Ask first:\n\n{DEPLOY}\n"
    base = f"{make}## Risky\n\n{ask}{upgrade(steps[1:3])}"
    ours = make + ask.replace(DEPLOY, f"- make clean\n{DEPLOY}") + upgrade(steps)
    theirs = f"## Risky\n\n{ask}## Ops\n\n{upgrade(steps[1:3])}"
    result = entries(both_ways(base, ours, theirs))
    assert [entry.text for entry in result if entry.lead_ins == ("To upgrade:",)] == steps
    assert len({entry.section for entry in result if entry.text in steps}) == 1


def test_a_file_that_returns_for_a_stray_has_its_conditions():
    base = {"a.md": f"{FRONT}Use make.\n\n{SAFE}", "b.md": "- Use tabs.\n"}
    edited = {**base, "a.md": f"{FRONT}Use make.\n\n{DEPLOY}\nAsk first:\n\n- make release\n"}
    result = both_ways(base, edited, {"b.md": SAFE})
    assert result["a.md"] == f"{FRONT}Ask first:\n\n- make release\n"


def test_a_stray_does_not_come_between_a_lead_in_and_its_table():
    table = "| never |\n|---|\n| make deploy |\n"
    base = "## Make\n\nSee:\n"
    result = places(both_ways(base, f"{base}\n{table}", f"{base}\nFirst:\n\n- make lint\n"))
    assert result[table.strip()] == ("MEMORY.md", "Make", "See:")
    assert result["make lint"][-1] == "First:"
