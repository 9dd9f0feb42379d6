"""The time of each view of `gitmem ui` in a large store, as multiples of a small store's."""

import random
from pathlib import Path

from bench.stores import SECTIONS, sentences
from gitmem import Memory


def build(root: Path, entries: int, revisions: int, per_file: int) -> None:
    """An import and then one change a revision, from three machines; every 25th is a dream."""
    project, notes, chance = root / "api", root / "notes", random.Random(0)
    project.mkdir(parents=True)
    notes.mkdir()
    machines = [
        Memory(project=project, home=root / "store", machine=name, agent=agent)
        for name, agent in (("laptop", None), ("desktop", "claude-code"), ("server", "codex"))
    ]
    topics = [None, *(f"topic{number}" for number in range(1, entries // per_file))]
    texts, dreams = sentences(), (revisions - 1) // 25
    imported = range(entries - (revisions - 1 - dreams) + dreams)
    for index, topic in enumerate(topics):
        own = imported[index :: len(topics)]
        with (notes / f"MEMORY{f'-{topic}' if topic else ''}.md").open("w") as file:
            for number, section in enumerate(SECTIONS):
                file.write(f"## {section}\n")
                file.writelines(f"- {next(texts)}\n" for _ in own[number :: len(SECTIONS)])
                file.write("\n")
    machines[0].import_notes(notes)
    old = machines[0].entries()
    chance.shuffle(old)
    for number in range(1, revisions):
        if number % 25:
            chance.choice(machines).add(next(texts), topic=chance.choice(topics))
            continue
        gone, kept = old.pop(), old.pop()
        operations = [
            {"op": "remove", "id": gone.id, "reason": "obsolete"},
            {"op": "update", "id": kept.id, "text": f"Now: {kept.text}", "reason": "changed"},
        ]
        assert machines[0].dream({"operations": operations}, force=True).status == "applied"
    assert (len(machines[0].entries()), len(machines[0].log())) == (entries, revisions)
