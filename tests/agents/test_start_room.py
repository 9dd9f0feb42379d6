"""How a start that cannot hold everything spends its room."""

import pytest

from tests.agents.test_injection import write


def prose(word, count):
    return "".join(
        f"- {word} {n} is about the billing queue and its workers.\n" for n in range(count)
    )


def parts(text):
    """What is given, and the map."""
    given, _, drawn = text.partition("\n# More in project")
    return given, drawn


def test_the_pointers_of_a_split_are_the_map(machine, memory):
    sections = (f"## Area {n}\n{prose(f'Area {n} fact', 40)}\n" for n in range(24))
    write(memory, {"MEMORY.md": "".join(sections)})
    machine.run("dream", "--offline")
    pointers = [entry for entry in memory.entries() if entry.text.startswith("More in")]
    start = memory.context()
    given, drawn = parts(start.text)
    assert len(pointers) > 15 and "More in [" not in given
    assert all(f"- {each.text[9:].partition(']')[0]}: Area" in drawn for each in pointers)
    assert start.included + start.left_out == 24 * 40


@pytest.mark.parametrize(
    "pointer",
    [
        "- More in [db.md](db.md).",
        "- Details in `db.md`.",
        "- See db.md for details.",
        "Moved to [[db]].",
        "- The rest is in [the database notes](./db.md)",
    ],
)
def test_a_pointer_is_neither_a_note_nor_a_rule(memory, pointer):
    write(memory, {"MEMORY.md": f"## Rules\n{pointer}\n", "db.md": "- Vacuum weekly.\n"})
    start = memory.context()
    assert (start.included, start.left_out) == (1, 0) and "Rules" not in start.text
    assert pointer not in memory.export().text


@pytest.mark.parametrize(
    "note",
    [
        "More in [docs/db.md](docs/db.md).",
        "Read db.md before any migration.",
        "[db.md](db.md) was wrong about the port until March.",
        "[[db]] must never be edited by hand.",
    ],
)
def test_a_note_with_a_link_is_still_given(memory, note):
    write(memory, {"MEMORY.md": f"- {note}\n", "db.md": "- Vacuum weekly.\n"})
    assert note in memory.context().text


def test_a_rule_in_the_form_of_an_index_line_is_given(memory):
    rule = "- [Database](db.md): ask before any migration.\n"
    write(memory, {"MEMORY.md": f"## Rules\n{rule}", "db.md": "- Vacuum weekly.\n"})
    assert rule in memory.context().text


DESCRIBED = "---\ndescription: How the database is run\n---\n"
INDEX = "".join(f"- [{name}]({name}.md) all on {name}\n" for name in ("db", "ci", "web"))


@pytest.mark.parametrize(
    ("opening", "others", "about"),
    [
        (DESCRIBED, {"MEMORY.md": "- [db](db.md) - was wrong once\n"}, "How the database is run"),
        (DESCRIBED, {"z.md": "- [[db]] was wrong once\n"}, "How the database is run"),
        ("# Database\n", {"z.md": "## Related\n- [[db]] - has the rollback\n"}, "Database"),
        ("# Database\n", {"MEMORY.md": "- [db](db.md) was wrong once\n"}, "Database"),
        ("# Database\n", {"MEMORY.md": "- More in [db.md](db.md).\n"}, "Database"),
        ("# Database\n", {"MEMORY.md": "- [db](db.md) - backups\n", "z.md": INDEX}, "backups"),
        ("# Database\n", {"contents.md": INDEX}, "all on db"),
    ],
)
def test_a_file_is_described_by_itself_or_an_index_and_never_in_passing(
    memory, opening, others, about
):
    write(memory, {"db.md": opening + prose("Table", 400), **others})
    assert f"- db.md: {about}\n" in memory.context().text


def test_cues_are_never_printed(memory):
    cues = '<!-- gitmem: when="ship it; cut a version" -->'
    write(memory, {"a.md": f"- Bump the number. {cues}\n{prose('Table', 400)}"})
    assert memory.entries()[0].when
    text = memory.context().text
    assert "Bump the number." in text and "ship it" not in text


def bank(names, folder=""):
    return {f"{folder}{name}.md": prose(f"Of {name}:", 150) for name in names}


@pytest.mark.parametrize(
    ("first", "others", "log"),
    [
        (["projectbrief"], ["activeContext", "progress", "systemPatterns"], "changelog"),
        (["project_overview", "suggested_commands"], ["code_style", "done_checklist"], "archive"),
        (["07-Project-Brief"], ["01-auth", "02-billing"], "00-decisionLog"),
        (["zeta-overview"], [f"area-{letter}" for letter in "abcdefghijkl"], "2026-03-01"),
        (["CLAUDE"], ["API", "BILLING"], "CHANGES"),
    ],
)
@pytest.mark.parametrize("folder", ["", "memory-bank/"])
def test_a_folder_gives_its_introduction_first_and_a_share_of_each_file(
    memory, first, others, log, folder
):
    write(memory, bank([*first, *others, log], folder))
    given, _ = parts(memory.context().text)
    counts = {name: given.count(f"- Of {name}:") for name in [*first, *others, log]}
    assert min(counts[name] for name in first) > max(counts[name] for name in others)
    assert min(counts[name] for name in others) >= counts[log] > 0
    order = sorted(counts, key=lambda name: given.index(f"- Of {name}:"))
    assert (order[: len(first)], order[-1]) == (first, log)


def test_an_introduction_keeps_a_share_beside_a_long_main_file_and_a_long_map(memory):
    topics = {f"ci/a-lesson-about-the-runners-{n}.md": prose("Runner", 3) for n in range(300)}
    write(
        memory, {"MEMORY.md": prose("Fact", 400), **bank(["projectbrief"], "bank-docs/"), **topics}
    )
    text = memory.context().text
    assert text.count("- Of projectbrief:") > 30 and text.count("- Fact ") > 30


def test_the_overview_of_one_topic_does_not_introduce_the_project(memory):
    write(memory, bank(["api", "billing/overview", "how-we-lost-the-overview"]))
    text = memory.context().text
    assert text.count("- Of api:") >= text.count("- Of billing/overview:") > 0
    assert text.count("- Of api:") >= text.count("- Of how-we-lost-the-overview:") > 0
