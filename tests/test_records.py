import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace

import pytest

from gitmem.records import Entry, Hit

FIELDS = {"id": "a", "text": "b", "type": "c", "section": (), "file": "d", "line": 1, "scope": "e"}


def test_a_record_is_a_value():
    entry = Entry(**FIELDS)
    assert len({entry, Entry(**FIELDS), pickle.loads(pickle.dumps(entry))}) == 1
    assert entry != replace(entry, pinned=True)
    assert entry != Hit(**FIELDS, path="", snippet="", score=0)
    assert repr(entry).startswith("Entry(id='a', text='b', type='c', section=(), ")
    with pytest.raises(FrozenInstanceError):
        entry.text = "changed"


@pytest.mark.parametrize("first", ["signature", "subclass", "mistake"])
def test_a_record_is_an_ordinary_dataclass_from_its_first_use(first):
    uses = {
        "signature": "assert 'reason' in inspect.signature(Suggestion).parameters",
        "subclass": "assert type('Mine', (Suggestion,), {})(command='a', reason='b').reason == 'b'",
        "mistake": "pytest.raises(TypeError, Suggestion, command='a').match('Suggestion.*reason')",
    }
    program = f"import inspect, pytest; from gitmem.records import Suggestion; {uses[first]}"
    subprocess.run([sys.executable, "-c", program], check=True)
