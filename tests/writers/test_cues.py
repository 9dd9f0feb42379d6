"""Writers give cues to new notes, and a dream to those that have none."""

import time
from unittest import mock

import pytest

from tests import talk
from tests.model_api import evidence

CUES = "ship it; cut a new build"
GUIDE = """\
# Guide

Never run these:
- `make reset`
- `make nuke`

To release:
1. Bump the version.
2. Push a tag.

Tests need Postgres,
on port 5433.
- The queue is NATS.

```sh
make dev
```

| service | port |
|---|---|
| api | 8080 |
"""


def cue_all(request, *others):
    asked = evidence(request).get("need_cues", [])
    return {"operations": [*({"op": "cue", "id": id, "when": CUES} for id in asked), *others]}


def many(memory, count):
    lines = "".join(f"- Service s{n} must own queue q{n}.\n" for n in range(count))
    memory.save_file("MEMORY.md", lines.encode(), base=None)
    return [entry.id for entry in memory.entries()]


def cued(memory):
    return [entry.id for entry in memory.entries() if entry.when]


def meanings(memory):
    return [(e.id, e.text, e.section, e.lead_ins, e.strength, e.type) for e in memory.entries()]


@pytest.mark.parametrize(
    ("when", "kept"),
    [
        (CUES, CUES),
        (["ship it", 7, "cut a new build"], CUES),
        ({"cue": "ship it"}, None),
        ("none", None),
        (f"a --> <!-- gitmem: pin -->; {CUES}; {'long ' * 30}; gitmem-allow", CUES),
        ("a; b; c; d; e; f; g; h", "a; b; c; d; e; f"),
    ],
)
def test_a_checkpoint_writes_them_and_a_bad_one_costs_no_note(
    api, memory, session, tmp_path, when, kept
):
    api.answer = {"facts": [{"text": "Push a tag to release.", "when": when}]}
    run = session.checkpoint(talk.write(tmp_path / "t.jsonl", talk.user("Tags make releases.")))
    (entry,) = memory.entries()
    assert (run.error, entry.text, entry.when) == (None, "Push a tag to release.", kept)
    assert "3 to 6 short phrases" in api.requests[0]["system"][0]["text"]


def test_a_dream_gives_each_passage_cues_and_changes_nothing_else(api, memory):
    memory.save_file("MEMORY-guide.md", GUIDE.encode(), base=None)
    memory.add("Never touch production.", pin=True)
    memory.add("Invoices are rounded per line.", when="totals are off")
    before, start, authors = meanings(memory), memory.context().text, memory.blame()
    api.answer = cue_all
    run = memory.dream()
    assert run.status == "applied" and meanings(memory) == before
    texts = [change.after.text for change in run.changes]
    assert "To release:" in texts and "Push a tag." not in texts
    assert {change.after.file for change in run.changes} == {"MEMORY-guide.md"}
    assert memory.context().text == start
    assert [each.revision for each in memory.blame()] == [each.revision for each in authors]
    assert memory.log()[0].summary == f"Add cues to {len(texts)} entries"
    assert memory.dream().status == "unchanged"
    assert "need_cues" not in evidence(api.requests[1])
    memory.rollback(run.rev)
    assert (memory.path() / "MEMORY-guide.md").read_text() == GUIDE


def test_each_run_is_bounded_and_goes_on_past_notes_that_the_model_skips(api, memory):
    ids, counts = many(memory, 30), []
    memory.set_setting("dream.cues", 12)
    api.answer = {"operations": []}
    memory.dream()
    skipped = evidence(api.requests[0])["need_cues"]
    greedy = [{"op": "cue", "id": id, "when": CUES} for id in ["nonsense", *ids]]
    api.answer = {"operations": [step for step in greedy if step["id"] not in skipped]}
    while len(cued(memory)) < 18 and len(counts) < 30:
        counts.append(len(memory.dream().changes))
    assert len(skipped) == 12 and max(counts) <= 12
    assert set(cued(memory)) == set(ids) - set(skipped)
    memory.set_setting("dream.cues", 0)
    memory.dream()
    assert "need_cues" not in evidence(api.requests[-1])


def test_what_a_person_took_back_is_not_added_again(api, memory):
    ids = many(memory, 3)
    api.answer = cue_all
    rev = memory.dream().rev
    memory.edit(ids[0], when="none")
    memory.rollback(rev, entries=ids[1:2])
    assert memory.dream().status == "unchanged" and cued(memory) == ids[2:]
    assert evidence(api.requests[1])["need_cues"] == ids[1:2]
    update = {"op": "update", "id": ids[1], "text": "Service s1 must own its queue q1."}
    assert memory.dream({"operations": [update]}).status == "applied"


def test_cues_give_way_to_the_rest_of_a_plan_and_to_pins(memory, ids):
    memory.edit(ids[0], pin=True)
    steps = [{"op": "cue", "id": id, "when": CUES} for id in ids[:5]]
    steps += [{"op": "remove", "id": ids[2]}, {"op": "move", "id": ids[3], "topic": "docs"}]
    run = memory.dream({"operations": steps})
    assert run.status == "applied" and cued(memory) == [ids[1], ids[4]]
    assert "is pinned" in run.notes[0] and "cues" not in memory.log()[0].summary


def test_a_rewrite_a_merge_and_an_amendment_keep_them(memory):
    first = memory.add("Thumbnails are made by the resize worker.", when="slow images; blurry")
    second = memory.add("The resize worker makes thumbnails.", when="previews; blurry")
    merge = {"op": "merge", "ids": [first.id, second.id], "text": first.text, "when": "avatars"}
    id = memory.dream({"operations": [merge]}).changes[0].id
    update = {"op": "update", "id": id, "text": f"{first.text} It is slow.", "when": "none"}
    memory.dream({"operations": [update]})
    amendment = {"op": "add", "text": "A CDN resizes.", "supersedes": id}
    memory.dream({"operations": [amendment]}, force=True)
    wanted = {"slow images", "blurry", "previews", "avatars"}
    assert [set(entry.when.split("; ")) for entry in memory.entries()] == [wanted, wanted]


def test_a_file_that_cannot_hold_a_cue_does_not_fail_the_dream(memory):
    (memory.path() / "old.md").write_bytes("- Le café est prêt.\n".encode("cp1252"))
    step = {"op": "cue", "id": memory.entries()[0].id, "when": "コーヒー; pause déjeuner"}
    run = memory.dream({"operations": [step]})
    assert memory.entries()[0].when == "pause déjeuner" and "left out" in run.notes[0]


def test_they_count_against_no_size_budget(api, memory):
    many(memory, 20)
    memory.set_setting("memory_budget", 800)
    api.answer = cue_all
    memory.dream()
    assert len((memory.path() / "MEMORY.md").read_bytes()) > 1600
    assert memory.dream().status == "unchanged" and not memory.status().warnings


def test_an_entry_with_new_cues_does_not_look_newer_to_the_next_dream(api, memory, ids):
    api.answer = cue_all
    with mock.patch("time.time", return_value=time.time() + 9 * 86400):
        memory.dream()
    memory.dream()
    assert cued(memory) == ids
    assert not any("changed" in entry for entry in evidence(api.requests[1])["entries"])


def test_many_do_not_drown_what_else_a_dream_did(api, machine, memory):
    many(memory, 50)
    last = memory.add("The mobile client calls the old endpoint.", when="app is broken")
    api.answer = lambda request: cue_all(request, {"op": "remove", "id": last.id})
    out = machine.run("dream").out
    assert "1 removed, 50 given cues" in out and last.text in out and len(out.splitlines()) < 15
    shown = machine.run("show").out
    assert shown.index("- " + last.id[:8]) < shown.index(CUES) and shown.count(CUES) == 50
    out = machine.run("review").out
    assert out.index("- " + last.id[:8]) < out.index(CUES) and out.count(CUES) == 8
    assert "42 given cues" in out
    assert machine.run("review", "--full").out.count(CUES) == 42


def test_cues_that_are_taken_away_are_never_folded(machine, memory):
    ids = [memory.add(f"Page {n} has a bundle.", when=CUES).id for n in range(10)]
    for id in ids:
        machine.memory(agent="codex", conversation="s1").edit(id, when="something else")
    assert machine.run("review").out.count("something else") == 10


def test_a_held_dream_holds_its_cues_too(api, memory, ids):
    api.answer = lambda request: cue_all(request, {"op": "remove", "id": ids[0]})
    run = memory.dream()
    assert run.status == "held" and not cued(memory)
    assert memory.review()[0].changes[0].op == "removed"
    memory.approve(run.run, entries=ids[1:3])
    assert cued(memory) == ids[1:3] and memory.get(ids[0])


def test_a_checkpoint_still_fits_the_smallest_window(api, memory, session, conversation):
    memory.set_setting("model.window", 2048)
    api.answer = {"facts": [{"text": "Uploads retry three times.", "when": CUES}]}
    assert session.checkpoint(conversation).error is None and cued(memory)
