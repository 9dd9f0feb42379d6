"""The dream without a model."""

from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"


def dreamed(memory, text):
    (memory.path() / "MEMORY.md").write_text(text, "utf-8")
    run = memory.dream()
    assert run.backend == "offline" and run.status != "held"
    return [entry.text for entry in memory.entries()]


@pytest.mark.parametrize(
    ("kept", "other"),
    [
        ("Run the tests before pushing.", "Run the tests before pushing."),
        ("Always run the tests before pushing.", "run tests before pushing"),
        ("Before pushing, run the tests.", "Run tests before pushing."),
        ("Note: do not edit `vendor/`.", "Don't edit vendor/"),
        ("The API listens on port 8080. TLS ends at the proxy.", "The API listens on port 8080."),
        ("테스트는 병렬로 실행하지 않는다.", "테스트는 병렬로 실행하지 않는다"),
    ],
)
def test_duplicates_become_the_one_that_says_most(memory, kept, other):
    assert dreamed(memory, f"- {other}\n- Something else.\n- {kept}\n").count(kept) == 1
    assert len(memory.entries()) == 2 and memory.diff().changes[0].op == "merged"


@pytest.mark.parametrize(
    "text",
    [
        "- Use port 8080\n- Use port 8081\n",
        "- Always squash commits.\n- Never squash commits.\n",
        "- Run tests before migrations.\n- Run migrations before tests.\n",
        "- Copy with cp -r.\n- Copy with cp -R.\n",
        "- Needs Python > 3.11\n- Needs Python < 3.11\n",
        "- Fall back to plan A.\n- Fall back to plan.\n",
        "- Set `DEBUG`.\n- Set `debug`.\n",
        "- [x] Rotate the keys\n- [ ] Rotate the keys\n",
        "## Backend\n- Run `make test`.\n## Frontend\n- Run `make test`.\n",
        "- Name: web\n- Port: 80\n- Name: proxy\n- Port: 80\n",
        "1. Restart it.\n2. Clear the cache.\n3. Restart it.\n",
        "On Linux:\n- Install Docker first.\n\nOn macOS:\n- Install Docker first.\n",
    ],
)
def test_what_only_looks_alike_stays(memory, text):
    dreamed(memory, text)
    assert (memory.path() / "MEMORY.md").read_text() == text


def test_expired_and_superseded_entries_go_unless_pinned(memory):
    old = memory.add("Use Node 18.")
    memory.add("Use Node 22.", supersedes=old.id)
    memory.add("The freeze is on.", expires="2020-01-01")
    memory.add("Pinned, though old.", expires="2020-01-01", pin=True)
    reasons = [change.reason for change in memory.dream().changes]
    assert [entry.text for entry in memory.entries()] == ["Use Node 22.", "Pinned, though old."]
    assert "it expired on 2020-01-01" in reasons


def test_topics_spill_when_over_budget_and_leave_a_pointer(memory):
    memory.set_setting("memory_budget", 1000)
    tests = "".join(f"- Suite s{n} needs fixture f{n} to be loaded.\n" for n in range(40))
    after = dreamed(memory, f"## Rules\n- Sign commits.\n\n## Test suites\n{tests}")
    main = (memory.path() / "MEMORY.md").read_text()
    assert len(main) <= 1000 and "Sign commits" in main and "MEMORY-test-suites.md" in main
    assert len(after) == 42 and memory.dream().status == "unchanged"
    memory.rollback()
    assert memory.dream().status == "unchanged"


@pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is absent")
def test_real_notes_lose_no_fact(machines):
    applied = 0
    for source in [*sorted((CORPUS / "notes").iterdir()), CORPUS / "claude-code-memory"]:
        memory = machines(source.stem).memory()
        if source.is_dir():
            memory.import_notes(source)
        else:
            (memory.path() / "MEMORY.md").write_bytes(source.read_bytes())
        before = {entry.text for entry in memory.entries()}
        applied += memory.dream().status == "applied"
        assert before <= {entry.text for entry in memory.entries()}
    assert applied
