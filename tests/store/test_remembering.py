"""What a process remembers from one write to the next changes no result."""

import random
from collections import Counter

from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._privacy.scrubber import Scrubber
from gitmem._store import claims, snapshot
from gitmem._store.scrubbing import Files
from tests.oracles import planted
from tests.sentences import sentences

RANDOM = "q8Zr4vLx9Tn2Kp7Wm3Yd"
HALVES = [
    ("api", f"\nkey = {RANDOM}\n"),
    ("-----BEGIN RSA PRIVATE KEY-----\n" + ">\n" * 90, f"{RANDOM * 3}\n"),
    (
        "-----BEGIN RSA PRIVATE KEY-----\n" + "\n" * 400,
        f"{RANDOM * 3}\n-----END RSA PRIVATE KEY-----",
    ),
    ("the password is ", f"{RANDOM}\n"),
]


def test_scrubbing_around_a_change_finds_what_scrubbing_everything_does(tmp_path):
    files, texts = Files(Scope(Home(tmp_path), "global")), sentences()
    rng = random.Random(0)
    notes = [f"- {next(texts)}\n" for _ in range(30)]
    changes = [(first, first + second) for first, second in HALVES]
    changes += [(second, first + second) for first, second in HALVES]
    for secret in planted.secrets():
        cut = rng.randrange(len(secret.text))
        changes += [("", secret.text), (f"{secret.text[:cut]} … {secret.text[cut:]}", secret.text)]
        changes += [(f"{secret.text} gitmem-allow", secret.text), ("", next(texts))]
    redacted = 0
    for change in changes:
        at = rng.randint(0, len(notes))
        for middle in change:
            text = "".join([*notes[:at], middle, "\n", *notes[at:]])
            clean, kinds = Scrubber().scrub(text)
            assert files.data("MEMORY.md", text.encode()) == (clean.encode(), kinds), middle
            redacted += bool(kinds)
    assert redacted > len(changes) // 2


def test_the_blobs_that_share_an_id_do_not_depend_on_earlier_questions():
    rng = random.Random(0)
    pool = [f"{rng.getrandbits(48):012x}" for _ in range(200)]
    blobs = {f"blob {n}": " ".join(rng.sample(pool, 5)) for n in range(20)}
    ids = set()
    for _ in range(1000):
        ids = ids ^ set(rng.sample(pool, rng.choice([0, 1, 1, 12]))) if len(ids) < 30 else set()
        among = {blob: blobs[blob] for blob in rng.sample(sorted(blobs), 17)}
        assert claims.sharing(ids, among) == {b for b in among if ids & set(among[b].split())}


def test_a_diff_larger_than_the_cache_parses_each_version_once(memory, monkeypatch):
    topics = [f"topic{number}" for number in range(20)]
    revs = []
    for state in ("old", "new"):
        for topic in topics:
            memory.add(f"The {topic} service has a {state} port.", topic=topic)
        revs.append(memory.log(limit=1)[0].rev)
    parse, parsed = snapshot.document.parse, Counter()
    monkeypatch.setattr(snapshot, "_PARSED_BYTES", 0)
    monkeypatch.setattr(snapshot, "_parsed", {})
    monkeypatch.setattr(
        snapshot.document, "parse", lambda data, *like: parsed.update([data]) or parse(data, *like)
    )
    assert len(memory.diff(*revs).changes) == len(topics)
    assert (len(parsed), set(parsed.values())) == (2 * len(topics), {1})
