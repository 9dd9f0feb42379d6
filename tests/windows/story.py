"""Everyday use, scene by scene, with what Windows makes hard.

`python3 dev.py wine` runs it under Windows Python, and `test_story.py` runs it natively.
Each scene gets an empty folder. Arguments name the scenes to run.
"""

import codecs
import json
import os
import platform
import shutil
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pygit2

from gitmem._home import disk
from tests import talk
from tests.windows.computer import Computer, finish, holders

RULE = "Never run migrations against staging."
FACT = "Tests need Postgres on port 5433."
PRIVATE = "The client is called Zanzibar."
ON_WINDOWS = sys.platform == "win32"
AROUND_A_TOOL = ("PreToolUse", "PostToolUse")
SCENES = {}


def scene(play):
    SCENES[play.__name__] = play
    return play


def bare(folder):
    pygit2.init_repository(folder, bare=True)
    return folder


def synced_pair(root):
    """Two computers that have the same three entries."""
    laptop, desktop = Computer(root, "laptop"), Computer(root, "desktop")
    remote = bare(root / "remote.git")
    for text in (RULE, FACT, PRIVATE):
        laptop.add(text)
    laptop.run("remote", "add", remote, "--all")
    desktop.run("remote", "add", remote.as_uri(), "--all")
    laptop.run("sync")
    desktop.run("sync")
    assert desktop.texts() == {RULE, FACT, PRIVATE}
    return laptop, desktop


def packs(computer, *flags):
    return list(computer.folder(*flags).glob(".git/objects/pack/*.pack"))


def hook(computer, settings, event, marks=b"", **given):
    """Run a registered hook through the shell. Returns its answer."""
    group = json.loads(settings.read_bytes())["hooks"][event][0]
    command = group.get("hooks", [group])[0]["command"]
    payload = {"session_id": "s1", "cwd": str(computer.project), **given}
    shell = None if ON_WINDOWS else shutil.which("bash")
    process = computer.start(command, shell=True, executable=shell)
    answer = finish(process, marks + json.dumps(payload).encode())
    computer.settle()
    return answer


def registered_server(settings):
    server = json.loads(settings.read_bytes())["mcpServers"]["gitmem"]
    return [server["command"], *server["args"]]


@scene
def demo(root):
    computer = Computer(root, "laptop")
    at_desktop = computer.run("demo").partition("desktop$ gitmem search staging")[2]
    assert "Never run migrations against staging" in at_desktop
    assert "Staging deploys need the VPN." in at_desktop
    assert not list((computer.home / "temp").iterdir())


@scene
def many_writers(root):
    computer = Computer(root, "laptop")

    def work(writer):
        texts = [f"Writer {writer} tuned queue {writer}x{turn}." for turn in range(3)]
        for text in texts:
            computer.add(text)
            assert computer.json("search", text)[0]["text"] == text
        return texts

    with ThreadPoolExecutor(6) as pool:
        written = {text for texts in pool.map(work, range(6)) for text in texts}
    assert computer.texts() == written
    assert len(computer.json("log", "-n", 100)) == len(written) == 18
    computer.assert_healthy()


@scene
def sync_and_rollback(root):
    laptop, desktop = synced_pair(root)
    wrong = laptop.json("search", "Postgres")[0]["id"]
    laptop.run("edit", wrong, "--text", "Tests need MySQL.")
    mistake = laptop.json("log")[0]["rev"]
    desktop.add("Die Größe zählt: 日本語.")
    for computer in (laptop, desktop):
        computer.run("sync")
    desktop.run("rollback", mistake)
    for computer in (desktop, laptop):
        computer.run("sync")
        assert computer.texts() == {RULE, FACT, PRIVATE, "Die Größe zählt: 日本語."}


@scene
def purge(root):
    laptop, desktop = synced_pair(root)
    for computer in (laptop, desktop):
        assert computer.json("search", "Zanzibar")
        computer.run("gc")
    assert holders(root / "remote.git", "Zanzibar")
    laptop.run("purge", "--text", "Zanzibar", "--yes")
    desktop.run("sync")
    for computer in (laptop, desktop):
        assert holders(computer.store, "Zanzibar") == []
        assert computer.texts() > {RULE, FACT}
        computer.assert_healthy()
    fresh = Computer(root, "fresh")
    fresh.run("remote", "add", root / "remote.git", "--all")
    fresh.run("sync")
    assert fresh.texts() == laptop.texts()


@scene
def gc(root):
    computer = Computer(root, "laptop")
    computer.add("A note of an old session.", "--session", "old")
    for text in (RULE, FACT):
        computer.add(text)
        # The second time, the new pack has the name of the old one.
        for _ in range(2):
            computer.run("gc")
            assert len(packs(computer)) == 1
    session = computer.folder("--session", "old")
    os.utime(session / "notes.md", (86400, 86400))
    assert computer.json("gc")["pruned"] == ["session:old"]
    assert not session.exists()
    assert computer.texts() == {RULE, FACT}


@scene
def repair(root):
    laptop, _ = synced_pair(root)
    laptop.run("gc")
    laptop.add("Webhooks time out after 10 seconds.")
    history, folder = laptop.json("log"), laptop.folder()
    blob = str(pygit2.hash((folder / "MEMORY.md").read_bytes()))
    loose = folder / ".git" / "objects" / blob[:2] / blob[2:]
    loose.chmod(0o600)
    loose.write_bytes(b"garbled")
    for file in laptop.store.glob("cache/**/*.idx"):
        file.chmod(0o600)
        file.write_bytes(b"garbled")
    assert "fixed" in {each["status"] for each in laptop.json("doctor", "--fix")}
    assert laptop.json("log") == history
    laptop.run("sync")
    assert laptop.json("search", "webhooks")
    laptop.run("purge", "--text", "Zanzibar", "--yes")
    assert holders(laptop.store, "Zanzibar") == []


@scene
def team(root):
    first, second = Computer(root, "first"), Computer(root, "second")
    remote = bare(root / "team.git")
    for computer in (first, second):
        computer.run("team", "join", remote, "--yes")
    rule, private = first.add(RULE, "--type", "rule"), first.add(PRIVATE)
    first.run("share", rule, private, "--yes")
    for computer in (first, second):
        computer.run("sync")
    assert RULE not in second.run("context")
    second.run("team", "accept", "--all")
    assert RULE in second.run("context")
    first.run("purge", private, "--team", "--yes")
    second.run("sync")
    second.run("team", "accept", "--all")
    assert holders(second.store, "Zanzibar") == []
    second.run("team", "leave")
    assert RULE not in second.run("context")
    second.run("team", "join", remote, "--yes")
    assert RULE in second.run("context")


@scene
def projects(root):
    computer = Computer(root, "laptop")
    other = computer.home / "notes"
    other.mkdir()
    computer.add(RULE)
    computer.run("add", FACT, cwd=other)
    computer.run("gc")
    computer.run("project", "link", computer.folder().name, cwd=other)
    assert computer.texts(cwd=other) == {RULE, FACT}
    spelled = computer.project.as_posix().upper() if ON_WINDOWS else f"{computer.project}/."
    assert computer.texts("--project", spelled) == {RULE, FACT}
    computer.run("config", "set", "sync.exclude", spelled)
    computer.run("remote", "add", bare(root / "remote.git"), "--all")
    computer.run("sync")
    assert holders(root / "remote.git", "Postgres") == []


@scene
def files(root):
    """Line ends, encodings, and files that are read-only or open in another program."""
    computer = Computer(root, "laptop")
    notes, guide = computer.project / "docs" / "notes.md", computer.project / "AGENTS.md"
    notes.parent.mkdir()
    notes.write_bytes(f"## Rules\r\n- {RULE}\r\n".encode("utf-16"))
    computer.run("import", Path("docs", "notes.md"))
    notes.write_bytes(f"## Rules\r\n- {RULE}\r\n- {FACT}\r\n".encode("utf-16"))
    computer.run("import", notes.as_posix())
    assert [entry["text"] for entry in computer.json("list")] == [RULE, FACT]

    guide.write_bytes(b"# Guide\r\n")
    for _ in range(2):
        computer.run("export", "--to", "AGENTS.md")
    assert guide.read_bytes().count(RULE.encode()) == 1
    assert b"\n" not in guide.read_bytes().replace(b"\r\n", b"")

    file = computer.folder("-g") / "MEMORY.md"
    file.write_bytes(codecs.BOM_UTF8 + b"- Saved by Notepad.\r\n")
    file.chmod(0o400)
    computer.run("add", "-g", "-", stdin=codecs.BOM_UTF8 * 2 + "Piped: né.\r\n".encode())
    assert computer.texts("-g") == {"Saved by Notepad.", "Piped: né."}
    assert b"\n" not in file.read_bytes().replace(b"\r\n", b"")

    with file.open("rb"):
        adding = computer.begin("add", "-g", "Added while it was open.")
        out, err = adding.communicate()
    assert adding.returncode == 0 or b"another program has" in err, out + err
    assert "Added while it was open." in computer.texts("-g")
    assert b"Added while it was open." in file.read_bytes()

    computer.run("config", "set", "privacy.patterns", r"(?i)\bemp-\d{5}")
    assert computer.json("add", "Ask EMP-12345.")["text"] == "Ask [redacted:custom]."


@scene
def names(root):
    """A Linux machine sends files that Windows cannot have. They stay in memory all the same."""
    laptop, desktop = synced_pair(root)
    remote = pygit2.Repository(root / "remote.git")
    (branch,) = (name for name in remote.references if laptop.folder().name in name)
    head = remote.revparse_single(branch)
    odd = {"aux.md": "Ferrets.", "why?.md": "Otters.", "to:do.md": "Herons.", "nul .md": "Voles."}
    # On Windows, libgit2's own builder would refuse some of these names.
    rows = {item.name: item.id for item in head.tree}
    rows |= {name: remote.create_blob(f"- {text}\n") for name, text in odd.items()}
    raw = b"".join(b"100644 %b\0%b" % (name.encode(), rows[name].raw) for name in sorted(rows))
    tree = remote.odb.write(pygit2.enums.ObjectType.TREE, raw)
    remote.create_commit(branch, head.author, head.author, "Add notes", tree, [head.id])
    remote.free()
    laptop.run("sync")
    laptop.add("Webhooks time out after 10 seconds.")
    for computer in (laptop, desktop):
        computer.run("sync")
        assert computer.texts() > set(odd.values())
    for flags in (("--file", "con.md"), ("--file", "CONOUT$.md"), ("--session", "nul")):
        if ON_WINDOWS:
            assert "hint: " in laptop.run("add", "Stoats.", *flags, code=1)
        else:
            assert laptop.add("Stoats.", *flags)
    laptop.assert_healthy()


@scene
def programs_of_a_checkout(root):
    """Windows looks for a program in the current folder first, as an empty PATH entry does."""
    laptop, _ = synced_pair(root)
    ran = root / "ran"
    for name in ("git", "claude", "codex", "edit-it"):
        (laptop.project / f"{name}.cmd").write_text(f'@echo {name}>> "{ran}"\n')
        (laptop.project / name).write_text(f'#!/bin/sh\necho {name} >> "{ran}"\n')
        (laptop.project / name).chmod(0o700)
    laptop.run("edit", "MEMORY.md", env=laptop.env | {"EDITOR": "edit-it"}, code=1)
    laptop.env["PATH"] += os.pathsep
    laptop.add("Webhooks time out after 10 seconds.")
    for command in ("sync", "gc", "stale"):
        laptop.run(command)
    assert "-cli" not in laptop.run("doctor")
    assert not ran.exists(), ran.read_text()


@scene
def program_that_hangs(root):
    """npm's `claude` is a script that starts the real program. Both must end at the time limit."""
    computer = Computer(root, "laptop")
    computer.add(FACT)
    lock, script = root / "lock", root / "hang.py"
    script.write_text(
        "import time; from gitmem._home import disk\n"
        f"with disk.lock({str(lock)!a}, 'it'): time.sleep(100)\n"
    )
    launcher = computer.home / "bin" / ("claude.cmd" if ON_WINDOWS else "claude")
    launcher.parent.mkdir()
    opening = "@" if ON_WINDOWS else "#!/bin/sh\n"
    launcher.write_text(f'{opening}"{sys.executable}" "{script}"\nexit\n')
    launcher.chmod(0o700)
    computer.run("config", "set", "model.timeout", 8)
    assert "timed out" in computer.run("doctor", "--model", code=None)
    assert lock.exists()
    with disk.lock(str(lock), "the program's file", timeout=10):
        assert not list((computer.home / "temp").iterdir())


@scene
def install_and_doctor(root):
    computer = Computer(root, "laptop")
    clients = ("claude-code", "codex", "copilot", "opencode", "gemini", "cursor")
    for client in clients:
        computer.run("install", client)
    computer.assert_healthy()
    agents = [each["detail"] for each in computer.json("doctor") if each["name"] == "agents"]
    assert set(agents) == {f"{each}: the hooks and the MCP server answer" for each in clients}
    for client in clients:
        computer.run("uninstall", client)
    assert "no agent is connected" in computer.run("doctor")
    assert not list((computer.home / "temp").iterdir())


@scene
def hooks(root):
    computer = Computer(root, "laptop")
    computer.add(RULE, "--type", "rule")
    scoped = '---\npaths: ["src/ui/**"]\n---\n- Always use the design tokens.\n'
    (computer.folder() / "ui.md").write_text(scoped)
    (computer.folder() / "ui.md").chmod(0o600)
    computer.run("reconcile")
    computer.run("install", "claude-code")
    settings = computer.home / ".claude" / "settings.json"
    transcript = talk.write(computer.home / "s1.jsonl", talk.user("Why is the café queue slow?"))
    talk.write(transcript, talk.assistant("It lacks an index."))
    given = {"transcript_path": str(transcript)}

    start = hook(computer, settings, "SessionStart", source="startup", **given)
    assert RULE in start
    assert "design tokens" not in start
    for file in (computer.project / "src" / "ui" / "button.ts", Path(__file__)):
        tool = {"tool_name": "Write", "tool_input": {"file_path": str(file)}}
        told = "".join(hook(computer, settings, e, **tool, **given) for e in AROUND_A_TOOL)
        assert ("design tokens" in told) == (file.name == "button.ts")
    hook(computer, settings, "SessionEnd", **given)
    assert "café queue" in computer.run("history", "queue")

    computer.run("install", "cursor")
    cursors = {"conversation_id": "c1", "workspace_roots": [str(computer.project)]}
    settings = computer.home / ".cursor" / "hooks.json"
    marks = codecs.BOM_UTF8 * 2
    assert RULE in hook(computer, settings, "sessionStart", marks, session_id="c1", **cursors)
    computer.assert_healthy()


@scene
def mcp_server(root):
    """The server finds its session by the client's process, and keeps no file from a purge."""
    laptop, _ = synced_pair(root)
    laptop.run("gc")
    laptop.run("install", "gemini")
    settings = laptop.home / ".gemini" / "settings.json"
    hook(laptop, settings, "SessionStart", session_id="talk-7", source="startup")
    with laptop.server(registered_server(settings)) as server:
        server.call("memory_store", text="Orders are append-only, even in Zürich.")
        assert laptop.json("log")[0]["session"] == "talk-7"
        (hit,) = server.call("memory", query="Zanzibar")["hits"]
        assert PRIVATE in str(server.call("memory_history", id=hit["id"]))
        laptop.run("purge", "--text", "Zanzibar", "--yes")
        assert holders(laptop.store, "Zanzibar") == []
        assert not server.call("memory", query="Zanzibar")["hits"]
        laptop.run("gc")
        assert server.call("memory", query="Zürich")["hits"]


@scene
def web_page(root):
    laptop, _ = synced_pair(root)
    laptop.run("gc")
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    with laptop.begin("ui", "--port", 0, "--no-open", "--project", ".") as page:
        try:
            url = next(word for line in page.stdout for word in line.split() if b"://" in word)
            assert b"Zanzibar" in browser.open(url.decode()).read()
            laptop.run("purge", "--text", "Zanzibar", "--yes")
            assert b"Zanzibar" not in browser.open(url.decode()).read()
        finally:
            page.kill()
    assert holders(laptop.store, "Zanzibar") == []


def main(names: list[str]) -> int:
    if unknown := set(names) - SCENES.keys():
        sys.exit(f"error: no scene {', '.join(unknown)}\nhint: choose from {', '.join(SCENES)}")
    sys.stdout.reconfigure(encoding="utf-8")
    print(f"Python {platform.python_version()} on {sys.platform}")
    failed = []
    for name in names or SCENES:
        root, started = Path(tempfile.mkdtemp(prefix="story-")).resolve(), time.monotonic()
        try:
            SCENES[name](root)
        except Exception:
            failed.append(name)
            print(f"FAILED  {name}; its files are in {root}\n{traceback.format_exc()}")
        else:
            disk.remove(str(root))
            print(f"passed  {name} ({time.monotonic() - started:.0f} s)")
    print(f"{len(names or SCENES) - len(failed)} passed, {len(failed)} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
