"""Storing a note names those that say nearly the same or the opposite, and changes none."""

import pytest

OTHERS = [
    "Tests need Postgres 16 on port 5433.",
    "Release notes are written in the past tense.",
    "The mobile client still uses the old endpoint.",
]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("uses npm", "uses pnpm"),
        ("We use npm.", "This project uses pnpm."),
        ("The frontend uses npm as its package manager.", "The package manager is pnpm."),
        ("Never deploy on Fridays.", "Deploying on Friday is fine."),
        ("Webhook retries stop after 5 tries.", "A webhook retry stops after 8 tries."),
        ("Cap backoff at 60 s. Why: the gateway drops idle sockets.", "Backoff is capped at 30 s."),
        ("Indent with tabs.", "Indent with two spaces, not tabs."),
        ("包管理器使用npm", "包管理器使用pnpm"),
    ],
)
def test_the_other_is_named_and_stays(machine, memory, old, new):
    *_, id = (memory.add(text).id for text in (*OTHERS, old))
    out = machine.run("add", new).out
    assert f"or the opposite:\n  {id[:8]}  {old}\nIf one no longer holds" in out
    assert [entry.text for entry in memory.entries() if not entry.out_of_force][-2:] == [old, new]


def test_an_unrelated_note_names_none(memory):
    ids = [memory.add(text).id for text in (*OTHERS, "Uses pnpm.")]
    assert [memory.similar(id) for id in ids] == [[]] * 4


def test_notes_with_the_same_cues_are_near_whatever_their_words(memory):
    old = memory.add("Yarn only.", when="add a package; install deps; fresh clone")
    new = memory.add("We moved to bun last spring.", when="Install deps; add a package")
    assert memory.similar(new.id) == [old]


def test_only_the_nearest_few_in_force_are_named(machine, memory):
    memory.add("The job queue is SQS.", expires="2020-01-01")
    gone = memory.add("The job queue is Redis.")
    memory.add("A job queue is needed for mail, and for little else.", supersedes=gone.id)
    theirs = machine.memory("global").add("The job queue is NATS.")
    for name in ("mail", "video", "audit"):
        memory.add(f"The {name} job queue has two workers.")
    found = memory.similar(memory.add("The job queue is Kafka.").id)
    assert found[0] == theirs and len(found) == 3
    assert not any(word in entry.text for entry in found for word in ("SQS", "Redis"))


def test_a_teammates_note_is_named_only_once_it_is_accepted(team):
    first, second = team
    first.memory("team").add("Uses npm.")
    for machine in team:
        machine.run("sync")
    id = second.memory().add("Uses pnpm.").id
    assert second.memory().similar(id) == []
    second.run("team", "accept", "--all")
    assert [entry.text for entry in second.memory().similar(id)] == ["Uses npm."]
