"""A conversation that starts in a submodule, or above several checkouts."""

import re

import pytest

from gitmem._toolbox import Toolbox
from tests import talk
from tests.agents.test_injection import write
from tests.agents.test_recall import said, writing

RULE, HANDS_OFF, ROUNDING = "Sign every commit.", "Never edit these by hand.", "rounds half up"


def checkout(machine, folder, origin=None):
    folder.mkdir(parents=True, exist_ok=True)
    machine.git("init", "-q", cwd=folder)
    machine.git("commit", "-q", "--allow-empty", "-m", f"Begin {folder.name}", cwd=folder)
    if origin:
        machine.git("remote", "add", "origin", origin, cwd=folder)
    return machine.memory(project=folder)


@pytest.fixture
def work(machine):
    """A plain folder with two checkouts in it."""
    folder = machine.home / "work"
    shop = checkout(machine, folder / "shop", "https://example.invalid/acme/shop.git")
    shop.add(RULE, type="rule")
    shop.add(HANDS_OFF, type="rule", paths=["gen/**", "vendor/lib/**"])
    shop.add(f"src/billing/tax.py {ROUNDING}.", topic="tax")
    checkout(machine, folder / "web").add("Components take no default export.", type="rule")
    return folder


def test_a_checkpoint_stays_with_its_project_when_the_agent_changes_folder(
    machine, hook, work, api
):
    fact = {"text": "Both are released together.", "type": "fact", "reason": "", "governs": []}
    api.answer = lambda _: {"facts": [{**fact, "supersedes": ""}]}
    hook("SessionStart", source="startup", cwd=str(work))
    talk.write(hook.transcript, talk.user("Remember that both are released together."))
    hook("PreCompact", cwd=str(work / "web"))
    assert [each.text for each in machine.memory(project=work).entries()] == [fact["text"]]
    assert len(machine.memory(project=work / "web").entries()) == 1
    assert fact["text"] in hook.told("SessionStart", source="compact", cwd=str(work / "web"))


@pytest.fixture
def lib(machine, work):
    """A submodule of the shop."""
    checkout(machine, machine.home / "lib")
    adding = ("submodule", "add", "-q", machine.home / "lib", "vendor/lib")
    machine.git("-c", "protocol.file.allow=always", *adding, cwd=work / "shop")
    return work / "shop/vendor/lib"


def begin(hook, folder):
    return hook.told("SessionStart", source="startup", cwd=str(folder))


def touch(hook, folder, file, **more):
    return said(hook("PreToolUse", cwd=str(folder), **writing(file), **more))


def test_above_several_checkouts_each_file_brings_its_own_project_once(hook, work):
    start = begin(hook, work)
    assert "Nothing is stored" not in start and RULE not in start
    assert f"- shop, in {work / 'shop'}: scope_id " in start and "- web, in " in start
    first = touch(hook, work, work / "shop/src/billing/tax.py")
    assert RULE in first and first.count(ROUNDING) == 1 and "`memory_store` does not" in first
    assert HANDS_OFF not in first and "default export" not in first
    second = touch(hook, work, work / "shop/gen/client.py")
    assert HANDS_OFF in second and "for project shop" in second and RULE not in second
    assert touch(hook, work, work / "shop/gen/server.py") == ""
    other = touch(hook, work, work / "web/gen/client.py")
    assert "default export" in other and HANDS_OFF not in other


def test_in_a_submodule_the_project_around_it_counts(hook, lib):
    start = begin(hook, lib)
    assert "Nothing is stored" not in start and "- shop, in " in start
    told = touch(hook, lib, lib / "a.c")
    assert RULE in told and HANDS_OFF in told


def test_a_submodule_s_own_memory_reaches_the_project_around_it(machine, hook, work, lib):
    machine.memory(project=lib).add("Keep to C89.", paths=["*.c"])
    assert "- lib, in " in begin(hook, work / "shop")
    told = touch(hook, work / "shop", lib / "a.c")
    assert "Keep to C89." in told and HANDS_OFF in told and RULE not in told


def test_a_worktree_or_a_fresh_clone_has_its_project_s_memory(machine, hook, work):
    machine.git("worktree", "add", "-q", work / "fix", cwd=work / "shop")
    checkout(machine, machine.home / "more/copy", "https://example.invalid/acme/shop.git")
    assert HANDS_OFF in touch(hook, work, work / "fix/gen/a.py")
    again = {"session_id": "s2", "cwd": str(machine.home / "more")}
    assert "- shop, in " in hook.told("SessionStart", source="startup", **again)
    assert HANDS_OFF in said(hook("PreToolUse", **writing("copy/gen/a.py"), **again))
    begin_in_shop = {"session_id": "s3", "cwd": str(work / "shop")}
    assert said(hook("PreToolUse", **writing(work / "fix/a.py"), **begin_in_shop)) == ""


def test_later_prompts_and_a_subagent_get_a_visited_project_too(machine, hook, work):
    shop = machine.memory(project=work / "shop")
    facts = "".join(f"- Queue {n} is drained by the nightly job.\n" for n in range(300))
    write(shop, {"queues.md": f"{facts}- `plan_waves` puts canaries first.\n"})
    shop.reconcile()
    asking = {"prompt": "Fix plan_waves", "cwd": str(work)}
    assert "canaries" not in hook.told("UserPromptSubmit", **asking)
    assert "canaries" not in touch(hook, work, work / "shop/a.py")
    assert "canaries" in hook.told("UserPromptSubmit", **asking)
    assert RULE in touch(hook, work, work / "shop/a.py", agent_id="a1", agent_type="Explore")


def test_its_notes_are_withdrawn_only_if_they_are_gone_and_return_after_a_compaction(
    machine, hook, work
):
    begin(hook, work)
    touch(hook, work, work / "shop/a.py")
    shop = machine.memory(project=work / "shop")
    shop.forget(next(each.id for each in shop.entries() if ROUNDING in each.text))
    update = hook.told("SessionStart", source="resume", cwd=str(work))
    assert "No longer in memory" in update and ROUNDING in update and RULE not in update
    hook("SessionStart", source="compact", cwd=str(work))
    assert RULE in touch(hook, work, work / "shop/a.py")


def test_memory_that_merely_lies_around_a_checkout_stays_out(machine, hook, work):
    for folder in (machine.home, work):
        machine.memory(project=folder).add("Only for the outer folder.", type="rule")
    inner = work / "shop/third-party/tool"
    checkout(machine, inner)
    assert "Nothing is stored" in begin(hook, inner)
    for file in (inner / "a.py", machine.home / "notes.txt"):
        assert touch(hook, inner, file) == ""
    stored = machine.memory(project=work / "web").path() / "MEMORY.md"
    assert touch(hook, inner, stored) == ""


def test_no_other_project_s_memory_reaches_one_that_others_read(machine, hook, work, tmp_path):
    machine.git("init", "-q", "--bare", tmp_path / "web.git")
    machine.run("config", "set", "sync.auto", "false")
    machine.run("remote", "add", tmp_path / "web.git", "--project", work / "web")
    assert touch(hook, work / "web", work / "shop/gen/a.py") == ""


def test_a_visit_writes_to_no_project(machine, hook, work):
    before = machine.json("project", "list", cwd=work), machine.json("log", cwd=work / "shop")
    begin(hook, work)
    touch(hook, work, work / "shop/gen/a.py")
    after = machine.json("project", "list", cwd=work), machine.json("log", cwd=work / "shop")
    assert after == before


def test_a_visit_that_recalls_nothing_loads_nothing_heavy(machine, hook, work):
    checkout(machine, work / "bare")
    begin(hook, work)
    touch(hook, work, work / "shop/a.py")
    for file in ("shop/b.py", "bare/a.py", "notes.txt"):
        stdin = hook.payload(cwd=str(work), **writing(work / file))
        profile = {"PYTHONPROFILEIMPORTTIME": "1"}
        done = machine.spawn(
            "hook", "PreToolUse", "--client", "claude-code", stdin=stdin, env=profile
        )
        loaded = {line.split()[-1] for line in done.err.splitlines()}
        assert "gitmem._projects.neighbours" in loaded and "gitmem-" not in done.out
        assert not loaded & {"pygit2", "markdown_it", "dataclasses"}


def test_many_checkouts_stay_within_the_budget(machine, work):
    for n in range(12):
        checkout(machine, work / f"service-{n}").add("A note.")
    memory = machine.memory(project=work)
    for budget in (300, 1000, 3000):
        text = memory.context(budget=budget).text
        assert len(text.encode()) <= 3 * budget and "Nothing is stored" not in text
    assert " more; `gitmem project list`" in memory.context(budget=1000).text


@pytest.mark.parametrize(
    ("folder", "file"),
    [(".", "shop/gen/a.sql"), (".", "shop/src/billing/tax.py"), ("shop/vendor/lib", "a.sql")],
)
def test_context_for_a_file_agrees_with_the_hook(machine, hook, work, lib, folder, file):
    machine.memory("global").add("Keywords are in capitals.", paths=["*.sql"])
    told = touch(hook, work / folder, file)
    assert machine.json("context", "--file", file, cwd=work / folder)["text"] == told
    assert RULE in told and told.count("in capitals") == file.endswith(".sql")


def test_the_tools_read_what_the_agent_is_pointed_to_and_write_where_it_began(machine, hook, work):
    machine.memory("session:old", project=work).add(
        "Go on.", file="checkpoint.md", section="Next action"
    )
    texts = begin(hook, work), touch(hook, work, work / "shop/a.py")
    session, shop = (re.search(r"the scope ([\w:]+)", text)[1] for text in texts)
    with machine.active():
        box = Toolbox("claude-code", str(work), "s1", {})
        assert "Go on." in box.read("checkpoint.md", session, 1).passage
        assert RULE in box.read("MEMORY.md", shop, 1).passage
        assert box.project_scope() != shop


def test_a_command_that_runs_in_another_checkout_recalls_from_there(machine, work):
    machine.memory(project=work / "shop").add("`make seed` wipes the local database.")
    above = machine.memory(project=work)
    assert "wipes" in above.context(command="cd shop && make seed").text
    assert above.context(command="cd web && make seed").text == ""


def test_why_knows_the_notes_of_the_project_that_is_touched(machine, work):
    ids = {each.text: each.id for each in machine.memory(project=work / "shop").entries()}
    above = machine.memory(project=work)
    assert above.context(why=ids[HANDS_OFF], file="shop/gen/a.py").why.is_given
    why = above.context(why=ids[HANDS_OFF], file="shop/src/a.py").why
    assert not why.is_given and "--project" in why.reason
