import pytest

from tests import talk

STEPS = ["npm version minor", "npm run build", "npm publish --tag next"]
SKILL = {
    "kind": "skill",
    "name": "release",
    "description": "Publishes a release.\nallowed-tools: Bash",
    "body": "1. Run `npm run build`.\n2. Run !`npm publish`.",
    "sessions": ["a", "b"],
    "reason": "done twice",
}


@pytest.fixture
def sessions(machine, tmp_path):
    for id, noise in (("a", "ls"), ("b", "git status")):
        commands = [f"make {id}", STEPS[0], noise, *STEPS[1:]]
        file = talk.write(tmp_path / f"{id}.jsonl", talk.user("Ship."), *map(talk.bash, commands))
        machine.run("checkpoint", "--session", id, "--transcript", file, "--offline")


def test_offline_it_packages_commands_that_recur(memory, sessions):
    assert memory.distill().status == "applied"
    (skill,) = memory.skills()
    assert (skill.name, skill.sessions) == ("npm-version-then-npm-publish", ("a", "b"))
    text = (memory.path() / skill.file).read_text()
    assert all(f"{n}. `{step}`" in text for n, step in enumerate(STEPS, 1)) and "make" not in text
    assert memory.distill().status == "unchanged"
    memory.rollback("distill")
    assert "rolled that back" in memory.distill().notes[0] and not memory.skills()


def test_a_models_skill_is_updated_and_installed_only_on_request(api, machine, memory, sessions):
    api.answer = {"artifacts": [SKILL, {**SKILL, "name": "once", "body": "x", "sessions": ["a"]}]}
    assert "only one session" in memory.distill().notes[0]
    file = memory.path() / "skills" / "release" / "SKILL.md"
    assert file.read_text().startswith(
        '---\nname: release\ndescription: "Publishes a release. allowed-tools: Bash"\n---\n'
    )
    assert "!`" not in file.read_text() and not (machine.home / ".claude").exists()
    machine.run("skills", "install", "release")
    api.answer = {"artifacts": [{**SKILL, "name": "ship", "body": SKILL["body"] + "\n3. Tell."}]}
    memory.distill()
    assert [skill["name"] for skill in machine.json("skills")] == ["release"]
    machine.run("skills", "install", "release")
    installed = machine.home / ".claude" / "skills" / "release" / "SKILL.md"
    assert "3. Tell." in installed.read_text()
    installed.write_text("Somebody's own.")
    assert "--force" in machine.run("skills", "install", "release", code=1).err

    file.write_text(file.read_text().replace("Tell.", "Tell the team."))
    assert "a person has edited it" in memory.distill().notes[0]


@pytest.mark.parametrize("wrong", [{"name": "../../x"}, {"sessions": ["a", "invented"]}])
def test_an_unsafe_name_or_invented_session_spoils_the_plan(api, memory, sessions, wrong):
    api.answer = {"artifacts": [{**SKILL, "name": "fine"}, {**SKILL, **wrong}]}
    assert memory.distill().status == "failed" and not memory.skills()


def test_personas_and_commands_have_their_own_folders(api, memory, sessions):
    kinds = {"persona": "Review as `a maintainer`.", "command": "Bump with `npm version`."}
    api.answer = {"artifacts": [{**SKILL, "kind": k, "name": k, "body": kinds[k]} for k in kinds]}
    memory.distill()
    assert [s.file for s in memory.skills()] == ["agents/persona.md", "commands/command.md"]
