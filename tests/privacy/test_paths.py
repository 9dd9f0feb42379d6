"""Every kind of secret through every way in, and then a look at every place it could be."""

import asyncio
import json
import os

import pytest

from gitmem._clients.claude_code import slug
from gitmem._store.repair import permissions
from tests import talk
from tests.agents.conftest import Hooks, server
from tests.model_api import Reply, evidence
from tests.oracles import planted
from tests.privacy.looking import holders
from tests.sync.people import add, sync, texts

SECRETS, PERSONAL = planted.secrets(), planted.personal()
TOKEN = next(each.value for each in SECRETS if each.kind == "github classic")
ALL = "\n\n".join(each.text for each in SECRETS)
PEOPLE = "\n".join(each.text for each in PERSONAL)


def command(machine, api):
    for each in SECRETS[::10]:
        add(machine, each.text, "--reason", each.text)
    machine.run("add", "-", "--section", SECRETS[1].text, stdin=ALL)
    id = add(machine, "A plain note.")
    machine.run("edit", id, "--text", f"Edited. {ALL}")


def reasons(machine, api):
    for each in SECRETS[::3]:
        machine.memory().add(f"About {each.kind}.", reason=each.text)
    machine.run("forget", add(machine, "Brief."), "--reason", ALL)
    machine.run("rollback", "HEAD", "--reason", SECRETS[-1].text)


def hand_edit(machine, api):
    (machine.memory().path() / "MEMORY.md").write_text(ALL, encoding="utf-8")
    (machine.memory().path() / "wide.md").write_text(ALL, encoding="utf-16", newline="\r\n")


def editor(machine, api):
    memory = machine.memory(on_warning=print)
    memory.save_file("MEMORY.md", ALL.encode(), base=None)
    id = memory.add("A plain note.").id
    memory.edit(id, text=f"Edited. {ALL}", base=memory.read_file()[1])


def imports(machine, api):
    for folder in ("notes", "cast/memory/global"):
        (machine.home / folder).mkdir(parents=True)
        (machine.home / folder / "MEMORY.md").write_text(ALL, encoding="utf-8")
    machine.run("import", machine.home / "notes")
    assert machine.json("import", machine.home / "notes")["changes"] == []
    machine.run("import", machine.home / "cast")


def claude_folder(machine):
    folder = machine.home / ".claude/projects" / slug(str(machine.project)) / "memory"
    folder.mkdir(parents=True)
    return folder


def claude_memory(machine, api):
    folder = claude_folder(machine)
    (folder / "MEMORY.md").write_text(ALL, encoding="utf-8")
    machine.run("config", "set", "search.claude_code", "true")
    assert machine.json("search", "staging", "--scope", "cc")
    machine.run("adopt")
    (folder / "later.md").write_text(f"Later.\n\n{ALL}", encoding="utf-8")


def mcp_tools(machine, api):
    async def main():
        async with server(machine) as client:

            async def call(tool, **arguments):
                return json.loads((await client.call_tool(tool, arguments)).content[0].text)

            stored = await call("memory_store", text=ALL, reason=ALL)
            assert "github-token" in stored["warnings"][0]
            await call("memory_update", id=stored["stored"]["id"], text=f"Again. {ALL}")
            await call("memory_note", text=ALL, session="s1", task=f"rotate {TOKEN}")

    asyncio.run(main())


def memory_tool(machine, api):
    from gitmem.memory_tool import MemoryTool

    tool, path = MemoryTool(machine.memory(agent="app", on_warning=print)), "/memories/a.txt"
    tool.call({"command": "create", "path": path, "file_text": ALL})
    tool.call({"command": "insert", "path": path, "insert_line": 0, "insert_text": f"{ALL}\n\n"})


def plans(machine, api):
    steps = [{"op": "add", "text": f"{e.kind}: - {e.text}", "reason": e.text} for e in SECRETS]
    plan = json.dumps({"summary": SECRETS[0].text, "operations": steps})
    machine.run("config", "set", "dream.review", "always")
    run = machine.json("dream", "--plan", "-", stdin=plan)["run"]
    assert holders([each.value for each in SECRETS], machine.store) == []
    machine.run("runs", "approve", run)


def writers(machine, api):
    """The transcripts hold them all, and so does every reply."""
    lines = [each.text for each in SECRETS]
    turns = [say(text) for text in lines for say in (talk.user, talk.assistant, talk.bash)]
    first, second = (talk.write(machine.home / f"{name}.jsonl", *turns) for name in "ab")
    api.answer = {"discoveries": lines[:60], "notes": lines, "facts": [{"text": ALL}]}
    machine.run("checkpoint", "--session", "a", "--transcript", first)
    machine.run("checkpoint", "--session", "b", "--transcript", second, "--offline")
    api.answer = {"operations": [{"op": "add", "text": f"Dreamt. {ALL}", "reason": ALL}]}
    machine.run("dream")
    skill = {"kind": "skill", "name": "ship", "description": lines[0], "body": ALL}
    api.answer = {"artifacts": [{**skill, "sessions": ["a", "b"]}]}
    assert machine.json("distill")["status"] == "applied"
    machine.run("digest", "add", " ".join(lines[:12]))
    api.answer = {"bullets": lines[:20]}
    assert machine.json("profile", "--update")["status"] == "applied"
    api.answer = Reply(f"bad key {TOKEN}", status=401)
    machine.run("profile", "--update", code=1)


def hooks(machine, api):
    hook = Hooks(machine)
    talk.write(hook.transcript, *(talk.user(each.text) for each in SECRETS), talk.bash(ALL))
    api.answer = {"notes": ["Nothing."]}
    hook("UserPromptSubmit", prompt=ALL)
    (file := machine.memory().path() / "MEMORY.md").write_text(ALL, encoding="utf-8")
    hook("PostToolUse", tool_name="Write", tool_input={"file_path": str(file), "content": ALL})
    hook("PreCompact")
    hook("SessionEnd")
    assert machine.json("digest", "list")
    assert "[redacted:" in machine.json("history", "staging")[0]["text"]


@pytest.mark.filterwarnings("ignore:redacted")
@pytest.mark.parametrize(
    "plant",
    [
        command, reasons, hand_edit, editor, imports, claude_memory,
        mcp_tools, memory_tool, plans, writers, hooks,
    ],
)  # fmt: skip
def test_no_secret_is_stored_or_sent(laptop, remote, api, plant):
    laptop.run("config", "set", "sync.sessions", "true")
    plant(laptop, api)
    laptop.run("search", "staging", "--scope", "all")
    laptop.run("context")
    api.answer = {"operations": []}
    add(laptop, "Something to dream about.")
    laptop.run("dream")
    sync(laptop)
    values = [part for each in SECRETS for part in (each.value[:24], each.value[-16:])]
    assert holders(values, laptop.store, remote) == []
    assert api.requests
    assert [value for value in values if value in api.sent()] == []
    assert holders("[redacted:", remote), "the planted text did arrive"
    assert laptop.json("scrub")["history"] == []


def test_no_personal_data_is_in_the_profile_a_digest_or_a_request(machine, api):
    values = [each.value for each in PERSONAL]
    for each in PERSONAL:
        machine.memory().add(each.text)
    first, second = (talk.write(machine.home / f"{n}.jsonl", talk.user(PEOPLE)) for n in "ab")
    for answer, call in (
        ({"notes": ["Noted."]}, ("checkpoint", "--session", "a", "--transcript", first)),
        ({"operations": []}, ("dream", "--transcript", second)),
        ({"artifacts": []}, ("distill", "--transcript", second)),
        ({}, ("digest", "add", PEOPLE)),
        ({"bullets": PEOPLE.split("\n")}, ("profile", "--update")),
    ):
        api.answer = answer
        machine.run(*call)
    with open(machine.memory("global").path() / "PROFILE.md", "a", encoding="utf-8") as file:
        file.write(f"\nBy hand: {PEOPLE}\n")
    assert "By hand" in machine.run("profile").out
    assert len(api.requests) == 4
    assert [value for value in values if value in api.sent()] == []
    assert holders(values, machine.store / "memory" / "global") == []
    digests = (machine.store / "state" / "digests.sqlite").read_bytes()
    assert b"[redacted:email]" in digests
    assert [value for value in values if value.encode() in digests] == []
    assert texts(machine) == sorted(each.text for each in PERSONAL)


def test_a_dream_keeps_an_address_that_the_model_never_saw(machine, api):
    address = PERSONAL[0].value
    add(machine, f"Invoices go to {address}.")
    add(machine, f"Copy {address} on refunds; the template says [email-1].")

    def answer(request):
        entries = evidence(request)["entries"]
        text = " ".join(entry["text"] for entry in entries)
        assert text.count("[email-2]") == 2
        step = {"op": "merge", "ids": [entry["id"] for entry in entries], "text": text}
        return {"operations": [step]}

    api.answer = answer
    machine.run("dream", "--force")
    assert texts(machine) == [
        f"Invoices go to {address}. Copy {address} on refunds; the template says [email-1]."
    ]


def test_the_user_is_told_and_a_hand_edit_is_kept(machine):
    done = machine.run("add", f"Use {TOKEN}.")
    assert done.err.startswith("warning: redacted from the text: github-token;")
    assert texts(machine) == ["Use [redacted:github-token]."]
    assert add(machine, "Use [redacted:github-token].") == machine.json("list")[0]["id"]
    (added,) = (machine.store / "state" / "quarantine").rglob("*.md")
    assert added.read_text() == f"Use {TOKEN}."
    added.unlink()

    file, typed = machine.memory().path() / "MEMORY.md", f"# Mine\r\n\r\n*  Use {TOKEN}".encode()
    for _ in range(2):
        file.write_bytes(typed)
        assert TOKEN not in machine.run("status").out
        told = machine.run("reconcile").err
        assert file.read_bytes() == typed.replace(TOKEN.encode(), b"[redacted:github-token]")
    (kept,) = (machine.store / "state" / "quarantine").rglob("*.md")
    assert kept.read_bytes() == typed
    assert str(kept) in told
    assert str(kept) in machine.json("status")["warnings"][0]


def test_a_marked_line_is_stored_and_synced(laptop, desktop):
    text = f"The test fixture for the login page, which is no secret, is {TOKEN} gitmem-allow"
    add(laptop, text)
    add(laptop, f"{TOKEN} is the fixture of the other page, as it happens. gitmem-allow")
    sync(laptop, desktop)
    assert text in texts(desktop)


def test_a_name_cannot_hold_a_secret(machine):
    assert "github-token" in machine.run("add", "x", "--topic", TOKEN, code=1).err
    (machine.memory().path() / f"{TOKEN}.md").write_text("- A note.\n")
    assert machine.json("status")["skipped"][0]["reason"] == "its name holds a secret"
    assert machine.json("list") == []


def test_no_image_is_stored_however_large(machine):
    text = "See ![it](data:image/png;base64," + "QUJD" * 30_000 + ") gitmem-allow"
    machine.run("add", "-", stdin=text)
    (machine.home / "a.md").write_text(f"Imported. {text}")
    machine.run("import", machine.home / "a.md")
    (machine.memory().path() / "b.md").write_text(f"Pasted. {text}")
    assert [each.count("![it]([redacted:data-uri])") for each in texts(machine)] == [1, 1, 1]
    assert holders("QUJD", machine.store) == []


def test_settings_extend_redaction(machine):
    add(machine, f"Ask {PERSONAL[0].value} about EMP-12345, badge=7781.")
    machine.run("config", "set", "privacy.personal", "true")
    machine.run("config", "set", "privacy.patterns", r"[A-Z]{3,4}-[0-9]{5}|badge=(?P<secret>\d+)")
    assert machine.json("scrub", "--dry-run")["revisions"] == []
    result = machine.json("scrub")
    assert [each["kind"] for each in result["redacted"]] == ["email", "custom", "custom"]
    assert texts(machine) == [
        "Ask [redacted:email] about [redacted:custom], badge=[redacted:custom]."
    ]


@pytest.mark.parametrize(
    ("pattern", "said"), [("(a", "missing )"), ("a*", "empty"), ("(?=a)", "RE2")]
)
def test_a_bad_pattern_is_refused(machine, pattern, said):
    assert said in machine.run("config", "set", "privacy.patterns", pattern, code=1).err
    assert machine.json("config", "get", "privacy.patterns") == []


def test_a_purge_reaches_claude_codes_adopted_folder(machine):
    file = claude_folder(machine) / "MEMORY.md"
    file.write_text("- Keep.\n- Quokka.\n")
    machine.run("adopt")
    machine.run("purge", machine.json("list")[1]["id"], "--yes")
    assert file.read_text() == "- Keep.\n"
    assert texts(machine) == ["Keep."]


@pytest.mark.filterwarnings("ignore:redacted")
@pytest.mark.skipif(os.name == "nt", reason="modes mean nothing on Windows")
def test_everything_is_private_whatever_the_umask(joined):
    before = os.umask(0)
    try:
        laptop, desktop = joined("laptop"), joined("desktop")
        hand_edit(laptop, None)
        talk.write(laptop.home / "t.jsonl", talk.user("Hello"))
        laptop.run("checkpoint", "--session", "a", "--transcript", laptop.home / "t.jsonl")
        sync(laptop, desktop)
        laptop.run("purge", "--text", "staging", "--yes")
        for call in (("sync",), ("digest", "add", "x"), ("search", "x"), ("history", "x"), ("gc",)):
            laptop.run(*call)
            desktop.run(*call)
    finally:
        os.umask(before)
    assert permissions.loose(laptop.store) == permissions.loose(desktop.store) == []
    (laptop.store / "store.json").chmod(0o644)
    assert "other users can read" in laptop.run("doctor", code=1).out
    laptop.run("doctor", "--fix", code=None)
    assert (laptop.store / "store.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.name == "nt", reason="modes mean nothing on Windows")
@pytest.mark.parametrize("opened", [".", "memory"])
def test_an_agents_own_file_is_exposed_only_if_a_folder_above_it_is(machine, memory, opened):
    def status():
        checks = machine.json("doctor", code=None)
        return next(each["status"] for each in checks if each["name"] == "permissions")

    memory.add("A note.")
    (file := memory.path() / "notes" / "a.md").parent.mkdir()
    file.write_text("- Saved by an agent.\n")
    file.parent.chmod(0o755)
    file.chmod(0o644)
    assert status() == "ok"
    (machine.store / opened).chmod(0o755)
    assert status() == "problem"
    machine.run("doctor", "--fix")
    assert permissions.loose(machine.store) == []


@pytest.mark.parametrize("command", ["add", "edit", "import"])
def test_what_is_redacted_from_a_persons_words_can_be_had_back(machine, command):
    text = "The fixture has DB_PASSWORD=" + "tulip42x"
    (file := machine.home / "notes.md").write_text(text)
    id = machine.memory().add("Old words.").id
    arguments = {"add": [text], "edit": [id, "--text", text], "import": [file]}[command]
    said = machine.run(command, *arguments).err
    [kept] = machine.store.glob("state/quarantine/**/*.md")
    assert kept.read_text() == text
    assert str(kept) in said


def test_an_agents_secret_and_a_dry_run_leave_nothing_in_the_quarantine(machine):
    (file := machine.home / "notes.md").write_text("DB_PASSWORD=" + "tulip42x")
    machine.memory(agent="claude", on_warning=str).add(file.read_text())
    machine.run("import", file, "--dry-run")
    assert not list(machine.store.glob("state/quarantine/**/*.md"))
