def test_the_tour_tells_its_story_and_leaves_nothing_behind(machine, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    result = machine.spawn("demo", env={"TMPDIR": str(scratch)})
    damage, _, desktop = result.out.partition("desktop$ gitmem search staging")
    assert "Postgres [-15-]{+16+} on port 5433." in damage
    assert "Never run migrations against staging" in desktop
    assert "Staging deploys need the VPN." in desktop
    assert not machine.store.exists()
    assert not list(scratch.iterdir())


def test_the_tour_as_json(machine):
    steps = machine.json("demo")
    assert {step["machine"] for step in steps} == {"laptop", "desktop"}
    (rollback,) = (step for step in steps if step["command"] == "gitmem rollback dream")
    assert "Tests need Postgres 17 on port 5433." in rollback["output"]
