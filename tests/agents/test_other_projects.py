"""A conversation that starts in a submodule, or above several checkouts."""

import pytest

from tests import talk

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
