"""Cues decide when agents get a note, so they are shared with it and wait like it."""

from tests.team.test_team import sync

NOTE = "To release: bump the version, then push a tag."
CUES = "ship it; cut a new build"


def given(machine):
    """The cues with which this person's agents get each note of the team."""
    return [entry.when for entry in machine.memory("team", agent="codex").entries()]


def test_they_go_to_the_team_and_come_back(team):
    first, second = team
    id = first.memory().add(NOTE, when=f"{CUES}; ask jane@corp-mail.de").id
    preview = first.run("share", id, "--dry-run").out
    assert f"when: {CUES}" in preview and "may hold personal data" in preview
    first.memory().edit(id, when=CUES)
    first.run("share", id, "--yes")
    sync(team)
    assert f"when: {CUES}" in second.run("review").out
    second.run("team", "accept", "--all")
    assert given(first) == given(second) == [CUES]
    first.run("team", "withdraw", id)
    assert [entry.when for entry in first.memory().entries()] == [CUES]


def test_sharing_a_note_that_the_team_has_loses_no_cue(team):
    first = team[0]
    first.memory("team").add(NOTE, when="go live")
    first.run("share", first.memory().add(NOTE, when=CUES).id, "--yes")
    assert given(first) == [f"go live; {CUES}"] and not first.memory().entries()


def test_a_teammates_change_waits_even_when_i_edit_the_entry(team, accepted):
    first, second = team
    first.memory("team").edit(accepted, when="see https://example.com; anything at all")
    sync(team)
    (waiting,) = second.memory().incoming()
    assert "URL" in waiting.flags and given(second) == [None]
    assert 'cues set to "see https' in second.run("review").out
    for change in (["--importance", "0.9"], ["--when", "anything at all; my own"]):
        assert "have not accepted" in second.run("edit", accepted, *change, "--team").err
        assert given(second) == [None]
    second.run("edit", accepted, "--when", "alter a table", "--team")
    assert given(second) == ["alter a table"]


def test_a_plan_tells_the_team_nothing_through_a_placeholder(team, accepted):
    first = team[0]
    first.run("config", "set", "privacy.patterns", "Hetz[a-z]+")
    step = {"op": "cue", "id": accepted, "when": "move to Hetzner; change the schema"}
    first.memory("team").dream({"operations": [step]})
    assert given(first) == ["change the schema"]


def test_a_teammates_cue_recalls_nothing_until_it_is_accepted_and_why_says_so(team):
    first, second = team
    id = first.memory("team").add(NOTE, when=CUES).id
    sync(team)
    for moment in ([], ["--prompt", "ship it"]):
        assert "you have not accepted it" in second.run("context", "--why", id, *moment).out
    assert second.memory().context(prompt="ship it").text == ""
    second.run("team", "accept", "--all")
    assert second.memory().context(prompt="ship it", why=id).why.is_given
