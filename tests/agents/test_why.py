"""`context --why`: why an entry is or is not given."""

import pytest

from tests.agents.test_evidence import CUES, RELEASE, listed
from tests.agents.test_injection import write


def only(memory, words):
    (entry,) = [each for each in memory.entries() if words in each.text]
    return entry.id


def test_it_shows_the_score_and_the_cure_and_the_cure_works(machine, memory):
    id = memory.add(RELEASE).id
    out = machine.run("context", "--why", id[:6], "--prompt", "Ship 0.33").out
    assert "It is not given" in out and "It scores 0.00, and needs 1.55" in out
    assert "sharing no word" in out and f"gitmem edit {id[:7]}" in out and "--when" in out
    write(memory, listed(f"{RELEASE} <!-- gitmem: id={id} {CUES} -->"))
    answer = machine.json("context", "--why", id, "--prompt", "Ship 0.33")
    assert RELEASE in answer["text"] and answer["why"]["is_given"]
    assert answer["why"]["score"] >= 1.55 and 'sharing "Ship"' in answer["why"]["reason"]


def test_it_agrees_with_what_is_given_for_every_entry_and_moment(memory):
    notes = [f"Webhook retries in src/hook.py stop after {n} failures." for n in range(5)]
    files = listed(*notes, "`make hooks` needs Docker.", "Unrelated.")
    files["MEMORY.md"] += "\nNever run these:\n- `make nuke`\n- `make wipe`\n"
    files["ui.md"] = "---\npaths: ui/**\n---\n- No inline styles.\n"
    write(memory, files)
    moments = [
        {},
        {"prompt": "why do webhook retries stop?"},
        {"file": "src/hook.py"},
        {"file": "ui/a.ts"},
        {"command": "make hooks && make nuke"},
        {"command": "ls"},
    ]
    for moment in moments:
        text = memory.context(**moment).text
        for entry in memory.entries():
            if not entry.text.startswith("---"):
                why = memory.context(why=entry.id, **moment).why
                assert why.is_given == (entry.text in text), (moment, entry.text, why.reason)


def test_it_names_what_took_the_room(memory):
    write(memory, listed(*(f"src/a.py has quirk {n}. {'So on. ' * 5 * n}" for n in range(4))))
    why = memory.context(why=only(memory, "quirk 3"), file="src/a.py").why
    assert "at most 3 passages" in why.reason and only(memory, "quirk 0")[:7] in why.reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- src/a.py is slow. <!-- gitmem: expires=2020-01-01 -->", "expired on 2020-01-01"),
        ("- src/a.py is slow. <!-- gitmem: manual -->", "only on request"),
        ('- It is slow. <!-- gitmem: paths="lib/**" -->', "lib/**, which no file here fits"),
        ("- It is slow.", "does not name the file"),
    ],
)
def test_it_names_each_other_cause(memory, text, cause):
    id = "ab12cd34ef56"
    write(memory, {"MEMORY.md": f"{text} <!-- gitmem: id={id} -->\n"})
    assert cause in memory.context(why=id, file="src/a.py").why.reason


def test_it_finds_a_global_entry_and_names_a_setting(machine, memory):
    id = machine.json("add", "src/a.py is slow.", "--global")["id"]
    assert memory.context(why=id, file="src/a.py").why.is_given
    memory.set_setting("recall.auto", False)
    out = machine.run("context", "--why", id, "--file", "src/a.py").out
    assert "the setting recall.auto is false" in out


def test_an_unknown_id_is_an_error(machine, memory):
    memory.add("A note.")
    assert "no entry" in machine.run("context", "--why", "abcdef", code=1).err
    assert "not an entry's id" in machine.run("context", "--why", "x y", code=1).err
