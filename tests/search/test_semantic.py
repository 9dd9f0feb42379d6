"""Search by meaning, with the real models. The hub here is a server on loopback."""

import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gitmem._search.semantic import catalog, fusion

VAULT = "Credentials live in Vault and must not be committed."
OTHER = "Release notes are written in the past tense."
QUESTION = "where do passwords go?"
LOADED = """
import sys, gitmem
hits = gitmem.Memory().search(sys.argv[1])
print(len(hits), *(m for m in ("numpy", "onnxruntime", "huggingface_hub") if m in sys.modules))
"""


class RemoteCache(BaseHTTPRequestHandler):
    """Answers every request with its server's `status`, and a file that is no model."""

    def do_HEAD(self):
        self.server.requests.append(dict(self.headers))
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", catalog.EMBEDDER.revision)
        self.send_header("ETag", '"0"')
        self.send_header("Content-Length", "4")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"junk")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), RemoteCache) as server:
        server.requests, server.status = [], 200
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def memory(machine):
    memory = machine.memory()
    memory.add(VAULT)
    memory.add(OTHER)
    return memory


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the model is given."""
    texts, embed = [], fusion.embed
    monkeypatch.setattr(fusion, "embed", lambda home, t: texts.append(t) or embed(home, t))
    return texts


def texts(memory, query=QUESTION, **options):
    return [hit.text for hit in memory.search(query, **options)]


def loaded(machine, query):
    with machine.active():
        return subprocess.check_output([sys.executable, "-c", LOADED, query], text=True).split()


def test_without_the_models_a_search_is_lexical_and_fetches_nothing(machine, memory, hub):
    assert loaded(machine, "where do credentials go?") == ["1"]
    assert hub.requests == []


def test_without_the_extra_the_models_lie_idle(machine, memory, models, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert texts(memory) == []
    assert "gitmem[semantic]" in machine.run("semantic", "setup", code=1).err


@pytest.mark.parametrize(("status", "said"), [(200, "wrong checksum"), (404, "not be downloaded")])
def test_a_failed_download_leaves_nothing(machine, memory, hub, status, said):
    hub.status = status
    assert said in machine.spawn("semantic", "setup", env={"HF_TOKEN": "mine"}, code=1).err
    assert hub.requests and "mine" not in str(hub.requests)
    assert [path for path in (machine.store / "models").rglob("*") if path.is_file()] == []
    assert texts(memory, "credentials") == [VAULT]


def test_setup_and_remove(machine, memory, models, hub):
    assert "have read 2 entries" in machine.spawn("semantic", "setup").out
    assert hub.requests == []
    assert texts(memory) == [VAULT]
    assert texts(memory, "how do I bake a sourdough loaf?") == []
    assert loaded(machine, '"past tense"') == ["1"]
    machine.run("semantic", "remove")
    assert (texts(memory), models.exists()) == ([], False)


def test_an_entry_is_embedded_once_for_its_text(machine, memory, models, embedded):
    first = memory.search(QUESTION)
    shutil.rmtree(*machine.store.glob("cache/*/search"))
    assert memory.search(QUESTION) == first
    memory.edit(first[0].id, pin=True)
    memory.add("Rotate keys yearly.")
    assert texts(memory)[0] == VAULT
    assert sorted(t for t in embedded if t != QUESTION) == [VAULT, OTHER, "Rotate keys yearly."]


@pytest.mark.parametrize("written_by", ["another version", "a release without a version row"])
def test_an_upgrade_keeps_the_vectors(machine, memory, models, embedded, written_by):
    first = memory.search(QUESTION)
    (path,) = (machine.store / "cache" / "vectors").rglob("*.bin")
    whole = path.read_bytes()
    path.write_bytes(b"00000000" + whole[8:] if "another" in written_by else whole[808:])
    embedded.clear()
    assert memory.search(QUESTION) == memory.search(QUESTION) == first
    assert [text for text in embedded if text != QUESTION] == [max(VAULT, OTHER, key=len)]


def test_an_upgrade_that_embeds_differently_makes_them_again(machine, memory, models, monkeypatch):
    from gitmem._search.semantic import fusion

    first = memory.search(QUESTION)
    (path,) = (machine.store / "cache" / "vectors").rglob("*.bin")
    path.write_bytes(b"00000000" + path.read_bytes()[8:])
    real = fusion.embed
    monkeypatch.setattr(fusion, "embed", lambda home, text: -real(home, text))
    assert memory.search(QUESTION) == first


def test_damaged_vectors_are_made_again(machine, memory, models):
    first = memory.search(QUESTION)
    (path,) = (machine.store / "cache" / "vectors").rglob("*.bin")
    whole = path.read_bytes()
    for damaged in (whole[:-7], whole[:100] + b"\xff" * 200 + whole[300:], b""):
        path.write_bytes(damaged)
        assert memory.search(QUESTION) == first


def test_meaning_returns_nothing_that_words_may_not(machine, memory, models):
    memory.add("Passwords go in the wiki.", expires="2001-01-01")
    old = memory.add("Passwords go in a text file.")
    memory.add("Secrets are kept in the keychain.", type="rule", supersedes=old.id)
    machine.memory("global").add("Passwords go in a password manager.")
    assert set(texts(memory)) == {VAULT, "Secrets are kept in the keychain."}
    assert texts(memory, type="rule") == ["Secrets are kept in the keychain."]
    assert texts(memory, scope="all")[0] == "Passwords go in a password manager."


def test_a_backlog_does_not_hold_a_search_up(machine, memory, models, monkeypatch):
    monkeypatch.setattr(fusion, "_EMBEDDING_SECONDS", 0)
    result = machine.run("search", "where do credentials go?")
    assert VAULT in result.out and "2 entries were searched by words alone" in result.err


def test_a_damaged_model_costs_only_the_meaning(machine, memory, models):
    next(models.glob("all-MiniLM*/*.onnx")).write_bytes(b"junk")
    result = machine.run("search", "where do credentials go?")
    assert VAULT in result.out and "`gitmem semantic setup` repairs it" in result.err


def test_a_prompt_recalls_by_meaning_once_that_is_set_up(machine, memory, models):
    prompt = "where do the API secrets go?"
    assert memory.context(prompt=prompt).text == ""
    memory.setup_semantic()
    memory.add("Database credentials and API keys are stored in Vault.")
    memory.reconcile()
    stdin = json.dumps({"session_id": "s", "cwd": str(machine.project), "prompt": prompt})
    told = machine.spawn("hook", "UserPromptSubmit", "--client", "claude-code", stdin=stdin).out
    assert "stored in Vault" in told and OTHER not in told
    assert memory.context(prompt="make the button blue").text == ""
    memory.set_setting("search.semantic", "off")
    assert machine.memory().context(prompt=prompt).text == ""


def test_a_broken_model_leaves_recall_to_the_words(machine, memory, models):
    memory.setup_semantic()
    weights = next((machine.store / "models").glob("all-Mini*/*.onnx"))
    weights.unlink()
    weights.write_bytes(b"junk")
    assert VAULT in machine.run("context", "--prompt", "credentials live in Vault?").out
