"""A project with a remote of its own gets nothing private from a writer, or from its own past."""

import json

import pytest

from tests import talk
from tests.model_api import evidence
from tests.sync.people import add, clone, dream, everything_in, git, sync, texts
from tests.team.test_boundaries import NOTE, PRIVATELY
from tests.web import story

OTHERS = [f"Service {name} keeps its own queue." for name in ("alpha", "beta", "gamma", "delta")]
DIARY = "Never mention the Initech takeover."


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "api.git")
    return tmp_path / "api.git"


@pytest.fixture
def me(machines):
    story.checkout(machine := machines("me"))
    return machine


@pytest.fixture
def mate(machines, remote):
    story.checkout(machine := machines("mate"))
    share(machine, remote)
    for text in (NOTE, *OTHERS):
        machine.memory().add(text)
    sync(machine)
    return machine


def share(machine, remote):
    return machine.run("remote", "add", remote, "--project", ".")


def keep_private(machine, how):
    machine.run(*PRIVATELY[how], "-g")


@pytest.fixture
def id(me, mate, remote):
    """Of the teammate's note, which has arrived."""
    share(me, remote)
    sync(me)
    return story.id_of(me.memory(), "Staging")


@pytest.mark.parametrize("how", PRIVATELY)
def test_a_model_rewords_a_teammate_s_entry_without_its_private_word(api, me, id, remote, how):
    def reword(request):
        (text,) = (e["text"] for e in evidence(request)["entries"] if "Staging" in e["text"])
        step = {"op": "update", "id": id, "text": text.replace("runs", "now runs"), "reason": text}
        return {"summary": text, "operations": [step]}

    keep_private(me, how)
    api.answer = reword
    me.run("dream", "--force")
    sync(me)
    assert "redacted" not in everything_in(remote)
    assert NOTE.replace("runs", "now runs") in texts(me)
    assert ("ops@corp-mail.de" if how == "personal" else "Hetzner") not in api.sent()


@pytest.mark.parametrize("how", PRIVATELY)
def test_so_does_a_plan(me, id, remote, how):
    keep_private(me, how)
    dream(me, {"op": "update", "id": id, "text": NOTE.replace("runs", "now runs")})
    sync(me)
    assert "redacted" not in everything_in(remote)
    assert NOTE.replace("runs", "now runs") in texts(me)


@pytest.mark.parametrize("kind", ["purged", "custom", "email"])
@pytest.mark.parametrize("where", ["update", "add", "section", "reason", "summary"])
def test_a_placeholder_from_a_conversation_is_not_written(api, me, id, remote, kind, where):
    said = f"Staging now runs on [redacted:{kind}]."
    step = {"op": "add", "text": "The queue is NATS."}
    steps = {
        "update": {"op": "update", "id": id, "text": said},
        "add": {**step, "text": said},
        "section": {**step, "section": said},
        "reason": {**step, "reason": said},
        "summary": step,
    }
    api.answer = {"summary": said if where == "summary" else "Tidy", "operations": [steps[where]]}
    out = me.run("dream", "--force").out
    sync(me)
    assert "redacted" not in everything_in(remote) and NOTE in texts(me)
    is_written = "The queue is NATS." in texts(me)
    assert is_written == (where in ("reason", "summary")) == ("keep private" not in out)


def test_nor_one_that_a_purge_put_in_a_held_plan(me, id, remote):
    steps = [{"op": "update", "id": id, "text": NOTE.replace("runs", "now runs")}]
    steps += [{"op": "remove", "id": e.id} for e in me.memory().entries() if e.text in OTHERS]
    (plan := me.home / "plan.json").write_text(json.dumps(steps))
    run = me.json("dream", "--plan", plan, code=None)
    assert run["status"] == "held"
    keep_private(me, "purge")
    me.run("runs", "show", run["run"])
    me.run("runs", "approve", run["run"])
    sync(me)
    assert "redacted" not in everything_in(remote) and texts(me) == [NOTE]


def test_nor_one_in_a_skill(me, id, remote, tmp_path):
    keep_private(me, "pattern")
    for session in "ab":
        commands = map(talk.bash, ["npm run build", "deploy --to Hetzner", "npm run smoke"])
        file = talk.write(tmp_path / f"{session}.jsonl", talk.user("Ship."), *commands)
        me.run("checkpoint", "--session", session, "--transcript", file, "--offline")
    assert "keep private" in me.run("distill", "--offline").out
    sync(me)
    assert "redacted" not in everything_in(remote)


def purge_in_private(machine):
    add(machine, "My blog is on Hetzner.")
    machine.run(*PRIVATELY["purge"])
    machine.run("purge", add(machine, DIARY), "--yes")


def assert_unannounced(remote, me, mate):
    sync(me, mate, me)
    assert "Gitmem-Purge" not in everything_in(remote)
    assert "blog is on Hetzner" not in everything_in(remote)
    assert "Initech" not in everything_in(remote)
    assert texts(me) == texts(mate)
    assert NOTE in texts(mate) and texts(mate).count("My blog is on [redacted:purged].") == 1


def test_earlier_private_purges_are_not_announced(me, mate, remote):
    purge_in_private(me)
    share(me, remote)
    assert_unannounced(remote, me, mate)
    add(me, f"Remember: {DIARY}")
    assert "Remember: [redacted:purged]" in texts(me)


@pytest.mark.parametrize("has_heard", [True, False])
def test_nor_by_my_other_machine(machines, me, mate, remote, has_heard):
    story.checkout(desktop := machines("desktop"))
    add(me, "My blog is on Hetzner.")
    add(me, DIARY)
    story.connect(me, desktop)
    purge_in_private(me)
    if has_heard:
        sync(desktop)
    for machine in (me, desktop):
        share(machine, remote)
        assert_unannounced(remote, machine, mate)


@pytest.mark.parametrize("into_shared", [True, False])
def test_nor_by_a_link(me, mate, remote, into_shared):
    shared, me.project = me.project, clone(me, me.home / "old", None)
    purge_in_private(me)
    private, me.project = me.project, shared
    share(me, remote)
    sync(me)
    start, end = (private, shared) if into_shared else (shared, private)
    me.run("project", "link", end, cwd=start)
    assert_unannounced(remote, me, mate)


@pytest.mark.parametrize("how", PRIVATELY)
def test_a_new_origin_does_not_make_the_project_private_for_a_moment(me, id, remote, how):
    keep_private(me, how)
    me.git("config", "user.email", "me@work.invalid")
    me.git("remote", "set-url", "origin", "https://example.com/store/api.git")
    add(me, "The queue is NATS.")
    sync(me)
    assert NOTE in texts(me) and "redacted" not in everything_in(remote)
    addresses = git(remote, "log", "--all", "--grep=Machine: me", "--format=%ae")
    assert set(addresses.split()) == {"me@work.invalid"}


def test_an_import_still_leaves_a_purged_entry_out(me, remote):
    (source := me.project / "notes.md").write_text("- Initech: no.\n- Always run the linter.\n")
    me.run("import", source)
    me.run("purge", story.id_of(me.memory(), "Initech"), "--yes")
    share(me, remote)
    (other := me.project / "more.md").write_text(source.read_text())
    me.run("import", other)
    assert set(texts(me)) == {"Always run the linter."}


def test_a_purge_that_was_made_for_all_still_holds_when_the_remote_is_added_again(me, id, remote):
    story.connect(me)
    me.run("purge", id, "--yes")
    me.run("remote", "remove", "--project", ".")
    story.connect(me)
    before = git(remote, "for-each-ref")
    share(me, remote)
    sync(me)
    assert git(remote, "for-each-ref") == before
