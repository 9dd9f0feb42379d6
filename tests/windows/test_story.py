"""The story that `python3 dev.py wine` runs, on this platform."""

import pytest

from tests.windows.story import SCENES


@pytest.mark.simulation
@pytest.mark.parametrize("name", SCENES)
def test_a_scene(name, tmp_path):
    SCENES[name](tmp_path)
