"""`setup`: what it finds, what it asks, and that it can be repeated and undone."""

import json
import os
import pty
import select
import shlex
import signal

import pytest

from gitmem._agents.background import Tasks
from gitmem._clients import claude_code
from gitmem._edit import conventions
from gitmem._health import doctor
from gitmem._home import conversations
from gitmem._home.home import Home
from tests import talk

GUIDE = "# Api\n- Never push to main.\n- Tests need Postgres.\n"


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def notes(machine):
    entries = machine.memory().entries()
    return sorted((e.text, e.paths) for e in entries if not e.text.startswith("---"))


def actions(result, part="notes"):
    return {step["name"]: step["action"] for step in result[part]}


def converse(machine, session="s1"):
    folder = machine.home / ".claude" / "projects" / claude_code.slug(str(machine.project))
    folder.mkdir(parents=True, exist_ok=True)
    said = talk.claude("user", "Always use pnpm.", sessionId=session, cwd=str(machine.project))
    return talk.write(folder / f"{session}.jsonl", said, talk.assistant("I will."))


@pytest.fixture(autouse=True)
def _no_clients_on_the_path(monkeypatch):
    folders = os.environ["PATH"].split(os.pathsep)
    names = ("copilot", "opencode", "gemini", "cursor", "cursor-agent")
    kept = [f for f in folders if not any(os.path.exists(os.path.join(f, n)) for n in names)]
    monkeypatch.setenv("PATH", os.pathsep.join(kept))


@pytest.fixture
def project(machine):
    machine.git("init", "-q")
    put(machine.project, {"AGENTS.md": GUIDE})
    return machine


@pytest.fixture
def unchecked(monkeypatch):
    """Starting each client's hook and server takes seconds, and one test does that."""
    monkeypatch.setattr(doctor, "_broken", lambda *_: None)


def test_it_connects_imports_checks_and_prices_without_a_model(project, api):
    converse(project)
    out = project.run("setup", "--yes").out
    assert "connected claude-code: ~/.claude/settings.json, ~/.claude.json" in out
    assert "imported  AGENTS.md: 2 entries" in out
    assert "the hooks and the MCP server answer for claude-code" in out
    assert "Background work uses your Anthropic API account (ANTHROPIC_API_KEY)" in out
    assert "gitmem learn\n      Propose notes from 1 conversation in 1 request" in out
    assert len(out.splitlines()) <= 24
    assert not api.requests
    assert not (project.store / "settings.json").exists()
    assert project.json("remote", "list") == []


def test_the_plan_alone_writes_nothing(project, api):
    converse(project)
    put(project.project, {"GEMINI.md": f"- The key is ghp_{'a1B2c3' * 6}.\n"})
    before = contents(project.home)
    assert "import    AGENTS.md: 2 entries" in project.run("setup", "--dry-run").out
    refused = project.run("setup", code=2)
    assert "connect   claude-code" in refused.out and "add --yes" in refused.err
    assert project.json("setup", code=2)["dry_run"]
    assert contents(project.home) == before


def test_a_second_run_changes_nothing_and_the_undo_lines_undo(project, unchecked):
    put(project.home, {".claude/settings.json": '{\n  "model": "opus"\n}\n', ".codex/x": ""})
    put(project.project, {".cursorrules": "Be brief.\n"})
    before = contents(project.home)
    undo = project.json("setup", "--yes")["undo"]
    history = project.json("log")
    again = project.json("setup", "--yes")
    assert {*actions(again).values(), *actions(again, "clients").values()} == {"none"}
    assert (again["undo"], project.json("log")) == ([], history)
    project.run("add", "Added later.")
    for command in undo:
        project.run(*shlex.split(command)[1:])
    assert notes(project) == [("Added later.", ())]
    after = contents(project.home)
    assert {p: data for p, data in after.items() if not p.is_relative_to(project.store)} == before


def test_every_convention_comes_in_as_import_would_take_it(project, machines):
    files = {
        ".claude/CLAUDE.md": "- One.\n",
        ".claude/rules/style.md": "---\npaths: src/**\n---\n- Two.\n",
        ".cursor/rules/style.mdc": "---\nglobs: *.py\n---\n- Three.\n",
        ".cursorrules": "Four.\n",
        ".windsurf/rules/a.md": "---\ntrigger: manual\n---\n- Five.\n",
        ".windsurfrules": "Six.\n",
        ".kiro/steering/b.md": "- Seven.\n",
        ".github/instructions/c.instructions.md": "---\napplyTo: '*.ts'\n---\n- Eight.\n",
        ".github/copilot-instructions.md": "- Nine.\n",
        ".clinerules": "Ten.\n",
        ".roo/rules/d.md": "- Eleven.\n",
        "memory-bank/projectbrief.md": "Twelve.\n",
        ".serena/memories/e.md": "Thirteen.\n",
        "web/GEMINI.md": "- Fourteen.\n",
        "web/.cursor/rules/f.mdc": "---\nglobs: *.tsx\n---\n- Fifteen.\n",
    }
    others = ("node_modules/x", "env", "build", "sub")
    put(project.project, files | {f"{name}/AGENTS.md": "- Not ours.\n" for name in others})
    put(project.project, {"env/pyvenv.cfg": "", ".gitignore": "build/\n", "sub/.git": ""})
    put(project.project, {"docs/agents.md": "A page about agents.\n"})
    found = actions(project.json("setup", "--yes"))
    taken = notes(project)
    assert len(taken) == len(files) + 2
    assert {("Three.", ("*.py",)), ("Fifteen.", ("web/**/*.tsx",))} <= set(taken)
    by_hand = machines("desktop").memory(project=project.project)
    for name in found:
        by_hand.import_notes(project.project / name)
        assert project.json("import", name)["changes"] == []
    ours, theirs = project.memory().entries(), by_hand.entries()
    assert [(e.id, e.paths, e.on_request) for e in ours] == [
        (e.id, e.paths, e.on_request) for e in theirs
    ]


@pytest.mark.parametrize("form", ["link", "copy", "pointer"])
def test_one_guide_under_two_names_is_taken_once(project, form):
    other = project.project / "CLAUDE.md"

    def write(text):
        put(project.project, {"AGENTS.md": text})
        if form != "link":
            other.write_text(text if form == "copy" else "@AGENTS.md\n")

    if form == "link":
        other.symlink_to("AGENTS.md")
    write(GUIDE)
    assert sum(step["entries"] for step in project.json("setup", "--dry-run")["notes"]) == 2
    project.run("setup", "--yes")
    assert len(notes(project)) == 2
    for command, version in (("import CLAUDE.md", "16"), ("setup --yes", "17")):
        write(GUIDE.replace("Postgres", f"Postgres {version}"))
        project.run(*command.split())
        assert notes(project) == [
            ("Never push to main.", ()),
            (f"Tests need Postgres {version}.", ()),
        ]
    assert "not imported" not in project.run("status").out


def test_front_matter_is_not_counted(project):
    rule = "---\nglobs: *.py\n---\n- Use ruff.\n"
    put(project.project, {".cursor/rules/a.mdc": rule, "web/AGENTS.md": "- Use pnpm.\n"})
    for flag in ("--dry-run", "--yes"):
        counts = {step["name"]: step["entries"] for step in project.json("setup", flag)["notes"]}
        assert counts == {"AGENTS.md": 2, ".cursor/rules/": 1, "web/AGENTS.md": 1}
    put(project.project, {".cursor/rules/a.mdc": rule.replace("*.py", "*.pyi")})
    assert "updated   .cursor/rules/: only front matter" in project.run("setup", "--yes").out


def test_a_copy_in_a_package_keeps_its_own_conditions(project):
    put(project.project, {"web/AGENTS.md": "- Use pnpm.\n", "app/AGENTS.md": "- Use pnpm.\n"})
    project.run("setup", "--yes")
    assert {("Use pnpm.", ("web/**",)), ("Use pnpm.", ("app/**",))} <= set(notes(project))


def test_private_files_stay_out_of_a_project_with_its_own_remote(project):
    private = {"CLAUDE.local.md": "- Mine.\n", "GEMINI.md": "@me.md\n", "me.md": "- Also mine.\n"}
    put(project.project, private | {".gitignore": "me.md\n"})
    assert set(actions(project.json("setup", "--dry-run")).values()) == {"import"}
    project.run("remote", "add", project.home / "shared.git", "--project", ".")
    result = project.json("setup", "--yes")
    assert actions(result) == {
        "AGENTS.md": "import",
        "CLAUDE.local.md": "skip",
        "GEMINI.md": "skip",
    }
    put(project.project, {".gitignore": "GEMINI.md\n"})
    assert "not imported" not in project.run("status").out
    assert len(notes(project)) == 2


def test_a_link_out_of_the_project_is_not_followed_unasked(project):
    put(project.home, {"diary.md": "- Private.\n"})
    (project.project / ".roo" / "rules").mkdir(parents=True)
    for name in ("CLAUDE.md", ".roo/rules/a.md"):
        (project.project / name).symlink_to(project.home / "diary.md")
    result = project.json("setup", "--yes")
    assert actions(result) == {"AGENTS.md": "import", "CLAUDE.md": "skip", ".roo/rules/": "skip"}
    assert len(notes(project)) == 2
    for step in result["notes"]:
        if step["action"] == "skip":
            assert project.json(*shlex.split(step["hint"].split("`")[1])[1:])["changes"]


def test_one_failure_does_not_stop_the_rest(project, unchecked):
    put(project.home, {".claude/settings.json": "{ broken", ".codex/x": ""})
    put(
        project.project,
        {"CLAUDE.md": "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n", "GEMINI.md": "- Z.\n"},
    )
    result = project.json("setup", "--yes", code=1)
    assert actions(result, "clients") == {"claude-code": "failed", "codex": "connect"}
    assert actions(result) == {"AGENTS.md": "import", "CLAUDE.md": "failed", "GEMINI.md": "import"}
    assert "failed    CLAUDE.md: it holds git's conflict" in project.run("setup", "-y", code=1).out


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        *((cut, "line 2 with a setting unfinished") for cut in ("b", "b =\n", 'b = "x', "[mcp_s")),
        ("b = [1,\n", "as if it was cut short"),
        ("b c\nd = 1\n", "(at line 2, column 3)"),
    ],
)
def test_an_invalid_codex_config_is_explained_and_left_alone(project, rest, cause):
    put(project.home, {".codex/config.toml": f"a = 1\n{rest}"})
    before = contents(project.home / ".codex")
    (step,) = project.json("setup", "--yes", code=1)["clients"]
    for said in (project.run("install", "codex", code=1).err, f"{step['reason']} {step['hint']}"):
        assert f"{project.home / '.codex' / 'config.toml'} is not valid TOML: " in said
        assert cause in said and "try again; nothing was changed" in said
    assert contents(project.home / ".codex") == before


def test_a_client_that_does_not_answer_is_a_failure(project, monkeypatch):
    put(project.home, {".codex/x": ""})
    monkeypatch.setattr(doctor, "_answer", lambda *_, **__: b"")
    assert "does not answer" in project.run("setup", "--yes", code=1).out


def test_it_keeps_what_a_person_chose_for_a_client(project, unchecked):
    put(project.home, {".claude/settings.json": json.dumps({"enabledPlugins": {"gitmem@a": True}})})
    project.run("install", "codex", "--no-trust")
    result = project.json("setup", "--yes", code=1)
    (problem,) = (each["detail"] for each in result["checks"] if each["status"] == "problem")
    assert problem.startswith("codex: ") and "trust" in problem
    assert actions(result, "clients") == {"claude-code": "none", "codex": "none"}


def test_outside_a_project_it_only_connects(machine, unchecked):
    put(machine.home, {"AGENTS.md": GUIDE, "api/web/AGENTS.md": GUIDE, "bin/gemini": ""})
    (machine.home / "bin" / "gemini").chmod(0o700)
    for folder in (machine.home, machine.project):
        result = machine.json("setup", "--yes", cwd=folder, env={"PATH": str(machine.home / "bin")})
        assert (result["project"], result["notes"]) == (None, [])
        assert list(actions(result, "clients")) == ["gemini"]
        assert "in a project" in result["offers"][-1]["reason"]
    assert machine.json("project", "list") == []


def test_other_tools_memory_is_offered_and_not_taken(project, unchecked):
    put(converse(project).parent, {"memory/MEMORY.md": "- Claude's note.\n"})
    put(project.home, {".cast/memory/global/MEMORY.md": "- Cast's note.\n"})

    def offered():
        offers = project.json("setup", "--yes")["offers"]
        words = (shlex.split(offer["command"])[1:] for offer in offers)
        return [each for each in words if each[0] in ("adopt", "import")]

    commands = offered()
    assert (len(commands), len(notes(project)), project.json("list", "-g")) == (2, 2, [])
    for command in commands:
        project.run(*command)
    assert offered() == []


def test_a_huge_tree_is_not_searched_to_its_end(project, monkeypatch):
    put(project.project, {"web/AGENTS.md": "- Use pnpm.\n"})
    monkeypatch.setattr(conventions, "_MOST_SECONDS", 0)
    assert "too large to search" in project.run("setup", "--yes").err
    assert len(notes(project)) == 2


def on_a_terminal(machine, *dialogue, code=0):
    """Run `setup`, and answer each question once its last words have appeared."""
    ours, theirs = pty.openpty()
    streams, shown = dict.fromkeys(("stdin", "stdout", "stderr"), theirs), b""
    with machine.start("setup", env={"TERM": "dumb"}, **streams) as process:
        try:
            for question, answer in dialogue:
                while question.encode() not in shown:
                    assert select.select([ours], [], [], 60)[0], shown
                    shown += os.read(ours, 4096)
                if answer is signal.SIGINT:
                    process.send_signal(answer)
                else:
                    os.write(ours, f"{answer}\n".encode())
            assert process.wait(60) == code
            while select.select([ours], [], [], 0)[0]:
                shown += os.read(ours, 4096)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    return shown.decode()


@pytest.mark.parametrize(
    ("answers", "last"),
    [
        ([("Allow that?", signal.SIGINT)], "Next\r\n  gitmem config set runs.daily_cap 0"),
        ([("Allow that?", "n"), ("to skip:", signal.SIGINT)], "runs.daily_cap 50\r\n"),
    ],
)
def test_ctrl_c_at_a_later_question_still_says_what_was_done(project, api, answers, last):
    shown = on_a_terminal(project, ("Go ahead?", "y"), *answers, code=130)
    assert "To undo it\r\n  gitmem rollback" in shown
    assert last in shown
    assert ("runs.daily_cap 0" in shown) == (len(answers) == 1)


@pytest.mark.parametrize("answer", ["No", "y"])
def test_a_yes_or_a_no_is_not_taken_for_a_remote(project, answer):
    project.run("config", "set", "runs.daily_cap", "0")
    on_a_terminal(project, ("Go ahead?", "y"), ("to skip:", f"{answer}\n"))
    assert project.json("remote", "list") == []


def test_the_plan_reaches_a_program_that_cannot_be_asked(project):
    out = project.spawn("setup", "--json", env={"PYTHONUNBUFFERED": ""}, code=2).out
    assert actions(json.loads(out)) == {"AGENTS.md": "import"}


def test_after_its_undo_it_says_once_how_the_notes_come_back(project):
    put(project.project, {"CLAUDE.md": "@AGENTS.md\n"})
    (undo,) = project.json("setup", "--yes")["undo"]
    project.run(*shlex.split(undo)[1:])
    (told,) = [note for step in project.json("setup", "--yes")["notes"] for note in step["notes"]]
    assert told.startswith("entries that stay removed or reworded here: 2;")
    blame = project.run(*shlex.split(told.split("`")[1])[1:]).out
    project.run("rollback", blame.split()[0])
    assert len(notes(project)) == 2


def test_a_read_only_file_names_the_command_that_shows_its_content(project, monkeypatch):
    put(project.home, {".codex/hooks.json": "{}"})
    access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: "hooks.json" not in str(path) and access(path, mode)
    )
    for flag in ("--dry-run", "--yes"):
        (step,) = project.json("setup", flag, code=1)["clients"]
        assert "`gitmem install codex --dry-run`" in step["hint"]
    assert "SessionStart" in project.run("install", "codex", "--dry-run").out


def test_on_a_terminal_it_asks_and_a_no_stops_only_automatic_requests(project, api):
    on_a_terminal(project, ("Go ahead?", "n"), code=1)
    assert not project.store.exists()
    remote = str(project.home / "memory.git")
    project.git("init", "-q", "--bare", remote)
    answers = ("Go ahead?", "y"), ("Allow that?", "n"), ("to skip:", remote), ("employer's?", "")
    shown = on_a_terminal(project, *answers)
    assert "Imported 2 entries." in shown
    assert "gitmem config set runs.daily_cap 50\r\n  gitmem remote remove" in shown
    assert project.json("remote", "list")[0]["url"] == remote
    assert project.git("for-each-ref", cwd=remote) == ""

    project.run("config", "set", "profile.every_digests", "1")
    project.run("config", "set", "dream.auto", "true")
    project.run("config", "set", "dream.interval_days", "0")
    with project.active():
        with conversations.changing(home := Home(project.store), "s1") as record:
            record["transcript"] = str(converse(project))
        tasks = Tasks(home, str(project.project), "s1")
        tasks.checkpoint()
        tasks.writers()
    project.run("digest", "add", "Worked on the api.")
    assert [run["kind"] for run in project.json("runs")] == ["checkpoint"]
    assert not api.requests
    project.run("dream", code=None)
    assert api.requests
