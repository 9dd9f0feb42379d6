import pytest

from bench import trials


@pytest.mark.parametrize("stamped", [True, False], ids=["stamped", "hand-written"])
@pytest.mark.parametrize("case", [trials.sync, trials.rollback])
def test_every_random_trial_is_exactly_right(case, stamped):
    assert trials.failures(case, stamped) == []


@pytest.mark.parametrize("case", [trials.sync, trials.rollback])
def test_the_judge_rejects_a_merge_that_takes_one_side(case):
    trial = case(0, False)
    assert not any(trial.is_right(side) for side in trial[:3])
