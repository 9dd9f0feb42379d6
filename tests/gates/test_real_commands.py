"""Gates agree with an independent parser on the commands of real conversations."""

from shutil import which

import pytest

from tests.oracles import shell


@pytest.mark.simulation
@pytest.mark.skipif(not shell.ACTIVITY.exists(), reason="../shared/recall is not there")
@pytest.mark.skipif(not which("shfmt"), reason="shfmt is not on the PATH")
def test_ten_gates_stop_just_what_shfmt_says():
    rows, _ = shell.compare(shell.real_commands())
    for pattern, (theirs, ours, _) in rows.items():
        assert ours == theirs, pattern
    assert sum(len(theirs) for theirs, _, _ in rows.values()) > 500
    assert sum(len(alike) for _, _, alike in rows.values()) > 10
