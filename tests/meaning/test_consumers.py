"""Every consumer reads each example as the table says."""

import html
import re

import pytest

from gitmem import _clients
from gitmem._agents.events import Event
from tests.agents.conftest import settle
from tests.meaning.examples import EXAMPLES, NAME

pytestmark = pytest.mark.parametrize("example", EXAMPLES.values(), ids=list(EXAMPLES))

OTHER_NOTES = "".join(f"- Queue {n} is drained by the job of the same name.\n" for n in range(400))


def imported(machine, example, scope="project"):
    """The example's entry, after an import of the checkout that holds it."""
    file = machine.home / "source" / example.file
    file.parent.mkdir(parents=True)
    file.write_text(example.text, encoding="utf-8")
    memory = machine.memory(scope)
    memory.import_notes(machine.home / "source")
    (entry,) = (each for each in memory.entries() if NAME in each.text)
    return entry


def crowd(memory):
    """Fill the room, so that only rules are given unasked."""
    memory.save_file("MEMORY.md", OTHER_NOTES.encode(), base=None)


def gives(text, example):
    """Whether a text has the entry. If so, it must not be misread there."""
    before, found, _ = text.partition(NAME)
    assert not found or example.above in before
    return bool(found)


def told_to_a_subagent(machine):
    with machine.active():
        event = Event(None, "SubagentStart", _clients.named("claude-code"))
        event.handle({"session_id": "s1", "agent_id": "a1", "cwd": str(machine.project)})
    settle(machine)
    return event.teller.told


def test_what_agents_get(machine, memory, example):
    entry = imported(machine, example)
    assert (entry.strength, entry.paths) == (example.strength, example.globs)
    assert (entry.on_request, not entry.out_of_force) == (example.on_request, example.in_force)

    is_everywhere = example.is_unasked and not example.globs
    start = memory.context().text
    assert gives(start, example) == is_everywhere
    if not example.is_unasked:
        assert entry.file in start, "the map names it"

    crowd(memory)
    assert gives(memory.context().text, example) == (is_everywhere and example.is_rule)
    assert gives(told_to_a_subagent(machine), example) == (is_everywhere and example.is_rule)

    assert gives(memory.context(prompt=f"What is `{NAME}` for?").text, example) == (
        example.is_unasked
    )
    assert not gives(memory.context(file="elsewhere/a.ts").text, example)
    if example.globs:
        assert gives(memory.context(file=example.fits).text, example)

    (hit,) = memory.search(NAME)
    assert gives(hit.passage, example)
    assert (hit.strength, hit.paths) == (example.strength, example.globs)
    assert hit.on_request == example.on_request
    assert ("not in force" in hit.passage) == (not example.in_force)

    exported = memory.export().text
    assert gives(exported, example) == (example.is_rule and example.is_unasked)
    assert all(glob in exported for glob in example.globs)


def test_the_guard_and_review(machine, memory, example):
    entry = imported(machine, example)
    crowd(memory)
    memory.review()
    run = memory.dream({"operations": [{"op": "remove", "id": entry.id}]})
    assert run.status == ("applied" if example.strength == "none" else "held")

    if run.status == "held":
        memory.reject(run.run)
        machine.memory(agent="codex").forget(entry.id)
    (group,) = memory.review()
    assert [change.id for change in group.changes] == [entry.id]
    assert group.rules == ((entry.id,) if example.is_rule else ())


def test_a_team_s_flags(team, example):
    first, second = team
    entry = imported(first, example)
    first.memory().share(file=entry.file)
    for each in team:
        each.run("sync")
    second.memory().accept_incoming(all=True)
    (theirs,) = (e for e in second.memory("team").entries() if NAME in e.text)
    assert (theirs.strength, theirs.paths) == (example.strength, example.globs)
    assert gives(second.memory().context().text, example) == (
        example.is_unasked and not example.globs
    )

    first.memory("team").forget(theirs.id)
    for each in team:
        each.run("sync")
    (waiting,) = second.memory().incoming()
    flag = {"none": (), "possible": ("removes what may be a rule",)}
    assert waiting.flags == flag.get(example.strength, ("removes a rule",))


def test_the_page(machine, serve, example):
    entry = imported(machine, example)
    site = serve()
    for path in ("", f"/entry/{entry.id}"):
        page = site.get(site.project + path).text
        row = re.search(rf'id="e-{entry.id}".*?class="tools"', page, re.DOTALL)[0]
        chips = [html.unescape(each) for each in re.findall(r'class="chip[^>]*>([^<]*)', row)]
        assert ('title="A rule"' in row) == example.is_rule
        assert not path or ("rule" in chips) == example.is_rule
        assert ("only on request" in chips) == example.on_request
        assert any(each.startswith("not in force") for each in chips) == (not example.in_force)
        assert (f"for {', '.join(example.globs)}" in chips) == bool(example.globs)
        assert example.above.strip("*") in html.unescape(page)
