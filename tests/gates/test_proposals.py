"""Agents and writers propose gates, and a proposal stops nothing."""

import pytest

from gitmem.errors import InvalidInput, NotFound
from tests import talk
from tests.model_api import evidence

RULE = "Never wipe the database."
NUKE = "command make nuke"
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"


@pytest.fixture
def agent(machine):
    return machine.memory(agent="codex", conversation="s1")


@pytest.fixture
def rule(memory):
    return memory.add(RULE, type="rule").id


def proposing(id, gate=NUKE):
    return {"op": "gate", "id": id, "gate": gate, "reason": "it was run twice"}


def plan(*steps):
    return {"operations": list(steps)}


def proposals(memory):
    assert not any(entry.gate for entry in memory.entries())
    return [entry.proposed_gate for entry in memory.entries() if entry.proposed_gate]


def decline(memory, id):
    memory.propose_gate(id, command="make drop")
    memory.enforce(id, off=True)


def test_an_agent_proposes_for_a_pinned_rule_and_a_person_arms_it(memory, agent):
    id = memory.add(RULE, pin=True).id
    entry = agent.propose_gate(id[:8], command="git commit", needs=["make lint"], ask=True)
    assert (
        proposals(memory) == [entry.proposed_gate] == ["command git commit; needs make lint; ask"]
    )
    assert memory.log()[0].summary.startswith("Propose a gate for")
    assert memory.blame()[0].revision.kind == "manual"
    assert memory.enforce(id).gate.entry.gate == entry.proposed_gate


def test_a_whole_path_is_taken_from_the_projects_root(machine):
    machine.git("init", "-q")
    agent = machine.memory(agent="codex")
    id = agent.add(RULE).id
    assert agent.propose_gate(id, write=f"{machine.project}/db/**").proposed_gate == "write /db/**"


def test_what_an_agent_may_not_propose(machine, memory, agent, rule):
    armed, declined = (memory.add(f"Never drop table {n}.").id for n in (1, 2))
    expired = memory.add("Never deploy.", expires="2020-01-01").id
    memory.enforce(armed, command="make drop")
    decline(memory, declined)
    head = memory.log()[0].rev
    for id, command, why in (
        (armed, "make", "has a gate already"),
        (declined, "make", "wants no gate"),
        (expired, "make", "not in force"),
        (rule, "make | tee", "not one plain command"),
        (rule, (), "would stop nothing"),
        (rule, f"gh auth {TOKEN} | x", "what is redacted"),
    ):
        with pytest.raises(InvalidInput, match=why) as refusal:
            agent.propose_gate(id, command=command)
        assert TOKEN not in refusal.value.message
    with pytest.raises(NotFound):
        agent.propose_gate("abcdef12", command="make")
    assert memory.log()[0].rev == head
    session = machine.memory("session:s1", project=machine.project, agent="codex")
    with pytest.raises(InvalidInput, match="no gate can be proposed"):
        session.propose_gate(session.add(RULE).id, command="make")


def test_a_teams_rule_takes_no_proposal(team, accepted):
    with pytest.raises(InvalidInput, match="no gate can be proposed"):
        team[1].memory("team", agent="codex").propose_gate(accepted, command="make")


def test_the_reason_is_kept_without_its_secret(memory, agent, rule):
    agent.propose_gate(rule, command="make nuke", reason=f"it ran with {TOKEN}")
    reason = memory.blame(rule)[0].change.reason
    assert "it ran with" in reason and TOKEN not in reason


def test_a_reason_cannot_pass_a_rewording_off_as_a_proposal(memory, agent, rule):
    agent.edit(rule, text="Never wipe a database.", reason="gate proposed")
    assert memory.blame()[0].revision.kind == "agent"


def test_a_dream_proposes_without_being_held_or_becoming_the_author(api, memory):
    id = memory.add(RULE, pin=True).id
    (added,) = memory.log()
    api.answer = plan(proposing(id), proposing("abcdef12"))
    assert memory.dream(dry_run=True).changes[0].after.proposed_gate == NUKE
    assert not proposals(memory)
    assert memory.dream().status == "applied" and proposals(memory) == [NUKE]
    assert "needs make lint" in api.requests[0]["system"][0]["text"]
    assert "it was run twice" in memory.blame(id)[0].change.reason
    assert memory.blame()[0].revision.rev == added.rev
    memory.rollback(added.rev)
    assert not memory.entries()


def test_a_dream_is_told_which_rules_have_one(api, memory):
    ids = [memory.add(f"Never drop table {n}.").id for n in range(4)]
    memory.add("Never force-push.")
    memory.enforce(ids[0], command="make drop")
    decline(memory, ids[1])
    memory.propose_gate(ids[2], command="make drop")
    api.answer = plan(*map(proposing, ids))
    run = memory.dream()
    told = [entry.get("gate") for entry in evidence(api.requests[0])["entries"]]
    assert told == ["armed", "declined", "proposed", None, "proposed"]
    assert [change.id for change in run.changes] == ids[3:] and len(run.notes) == 3


@pytest.mark.parametrize(
    "gate",
    [
        "make nuke",
        "command a | b",
        'write a" gate="command ls',
        "write a --> <!-- gitmem: pin",
        f"command gh auth {TOKEN}",
        "needs make lint",
        {"command": "make"},
        7,
    ],
)
def test_a_bad_gate_costs_only_itself(api, memory, rule, gate):
    new = {"op": "add", "text": "Never skip review.", "type": "rule", "gate": gate}
    api.answer = plan(proposing(rule, gate), new)
    run = memory.dream()
    assert run.status == "applied" and len(memory.entries()) == 2 and not proposals(memory)
    assert sum("No gate was proposed" in note for note in run.notes) == 2
    assert TOKEN not in str(run.notes)


def test_only_a_rule_takes_one(memory):
    old = memory.add("The queue is NATS.").id
    fact = {"op": "add", "text": "The cache is Redis.", "gate": "command redis-cli"}
    run = memory.dream(plan(proposing(old), fact, {"op": "add", "text": RULE, "gate": NUKE}))
    assert proposals(memory) == [NUKE] and sum("not a rule" in n for n in run.notes) == 2
    assert [change.op for change in run.changes] == ["added", "added"]


def test_a_file_that_cannot_hold_it_does_not_fail_the_dream(memory, rule):
    (memory.path() / "old.md").write_bytes("- Never touch the café.\n".encode("cp1252"))
    id = next(entry.id for entry in memory.entries() if entry.file == "old.md")
    run = memory.dream(plan(proposing(id, "write 設定/**"), proposing(rule)))
    assert proposals(memory) == [NUKE] and "encoding" in run.notes[0]


def test_a_run_proposes_only_so_many(memory):
    memory.save_file(
        "a.md", "".join(f"- Never drop t{n}.\n" for n in range(12)).encode(), base=None
    )
    memory.dream(plan(*(proposing(entry.id) for entry in memory.entries())))
    assert len(proposals(memory)) == 10


def test_it_goes_with_cues_and_gives_way_to_other_changes(memory, rule):
    other = memory.add("Never drop a table.").id
    steps = [proposing(rule), {"op": "cue", "id": rule, "when": "start afresh"}]
    memory.dream(plan(*steps, proposing(other), {"op": "move", "id": other, "topic": "db"}))
    assert proposals(memory) == [NUKE] and memory.get(rule).when == "start afresh"
    assert memory.blame()[0].revision.kind == "manual"


@pytest.mark.parametrize("proposer", ["dream", "agent"])
def test_one_that_was_rolled_back_does_not_return(api, memory, agent, rule, proposer):
    if proposer == "dream":
        memory.dream(plan(proposing(rule)))
    else:
        agent.propose_gate(rule, command="make nuke")
    memory.rollback("HEAD")
    api.answer = plan(proposing(rule, "command make nuke -f"))
    assert "rolled one back" in memory.dream().notes[0] and not proposals(memory)
    api.answer = plan({"op": "update", "id": rule, "text": "Never wipe the database!"})
    assert memory.dream().status == "applied"


@pytest.mark.parametrize("meanwhile", ["nothing", "pin", "arm", "decline", "reject"])
def test_a_held_run_holds_its_proposals(api, memory, rule, meanwhile):
    doomed = memory.add("Never deploy on Fridays.").id
    api.answer = plan(proposing(rule), {"op": "remove", "id": doomed})
    run = memory.dream()
    assert run.status == "held" and not proposals(memory)
    if meanwhile == "pin":
        memory.edit(rule, pin=True)
    elif meanwhile == "arm":
        memory.enforce(rule, command="make drop")
    elif meanwhile == "decline":
        decline(memory, rule)
    memory.approve(run.run, entries=[doomed] if meanwhile == "reject" else [])
    if meanwhile == "reject":
        api.answer = plan(proposing(rule))
        memory.dream()
    (entry,) = memory.entries()
    assert entry.proposed_gate == {"nothing": NUKE, "pin": NUKE, "decline": "declined"}.get(
        meanwhile
    )


@pytest.mark.parametrize("turn", [1, -1])
@pytest.mark.parametrize("is_declined", [False, True])
def test_a_merge_keeps_a_proposal_or_a_decline(memory, rule, turn, is_declined):
    first, second = [rule, memory.add("Please never wipe the database.", type="rule").id][::turn]
    memory.propose_gate(first, command="make nuke")
    if is_declined:
        decline(memory, second)
    memory.dream(offline=True)
    assert len(memory.entries()) == 1 and proposals(memory) == ["declined" if is_declined else NUKE]


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_checkpoints_rule_carries_one(api, machine, memory, agent, tmp_path, is_stored):
    if is_stored:
        agent.add(RULE, type="rule")
    facts = [{"text": RULE, "type": "rule", "gate": NUKE}, {"text": "CI is slow.", "gate": NUKE}]
    api.answer = {"facts": facts}
    session = machine.memory("session:s1", project=machine.project)
    run = session.checkpoint(talk.write(tmp_path / "t.jsonl", talk.user("No `make nuke`, ever.")))
    assert run.error is None and len(memory.entries()) == 2
    assert [entry.text for entry in memory.entries() if entry.proposed_gate] == [RULE]
    assert proposals(memory) == [NUKE]
