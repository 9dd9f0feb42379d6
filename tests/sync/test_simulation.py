"""A few seeds of the simulation that the benchmark runs at length."""

from collections import Counter

import pytest

from tests.oracles.sync_model import Event, faults
from tests.simulations.sync import simulate


@pytest.mark.simulation
@pytest.mark.parametrize("seed", range(4))
def test_five_machines_converge(tmp_path, seed):
    assert simulate(tmp_path, seed, steps=60)["merges"]


@pytest.mark.simulation
@pytest.mark.parametrize("seed", [485, 510])
def test_an_undone_move_puts_no_heading_between_a_lead_in_and_its_items(tmp_path, seed):
    """In these runs one side takes a list back to a section that the other has deleted."""
    assert simulate(tmp_path, seed, steps=60)["rollback"]


@pytest.mark.simulation
@pytest.mark.parametrize("seed", [1087, 1404])
def test_entries_that_placement_leaves_astray_go_home(tmp_path, seed):
    """In these runs a heading is parted from its entries, and a list is moved by both sides."""
    assert simulate(tmp_path, seed, steps=60)["merges"]


def test_the_model_notices_each_kind_of_fault():
    birth = Event(frozenset({"v1", "v2", "v3"}), frozenset(), frozenset())
    death = Event(frozenset(), frozenset({"v2"}), frozenset({birth}))
    assert faults([birth, death], Counter(v1=1, v3=1)) == []
    assert faults([birth, death], Counter(v2=1, v3=2)) == [
        "v1 is lost",
        "v2 is resurrected",
        "v3 is there 2 times",
    ]
