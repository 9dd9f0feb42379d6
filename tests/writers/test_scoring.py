"""The benchmark's checks can pass, and can fail."""

import json

from tests.model_api import evidence
from tests.writers import scenarios


def idle(request):
    given = evidence(request)
    return {} if "memory" in given else {"facts" if "known" in given else "operations": []}


def ideal(request):
    given = evidence(request)
    talk = json.dumps(given.get("conversation") or given.get("conversations"))

    def ids(word):
        return [e["id"] for e in given.get("memory") or given["entries"] if word in e["text"]]

    if "known" in given:
        fact = {"text": "Never run `npm install`; use pnpm.", "type": "rule"}
        fact |= {"quote": "Never run `npm install`", "gate": "command npm install"}
        return {"facts": [{**fact, "when": "add a package; install a library; new dependency"}]}
    if "piling up" in talk:
        fact = {"text": "Backoff is capped at 60 s.", "type": "decision", "governs": ["next_delay"]}
        fact["when"] = "deliveries are slow; retries pile up; change the delay"
        return {"facts": [{**fact, "reason": "the gateway closes idle connections"}]}
    if "30 seconds" in talk:
        text = "Webhook backoff is capped at 30 seconds."
        return {"facts": [{"text": text, "supersedes": ids("backoff")[0]}]}
    if "pnpm" in talk:
        return {"facts": [{"text": "Always use pnpm.", "supersedes": ids("npm")[0]}]}
    if "make reset" in talk:
        fact = {"text": "Never run `make reset`.", "type": "rule", "gate": "command make reset"}
        return {"facts": [fact]}
    if "poetry.lock" in talk:
        return {"operations": [{"op": "gate", "id": ids("lock")[0], "gate": "write poetry.lock"}]}
    if ids("VERSION"):
        when = "ship it; cut a release; publish the package"
        return {"operations": [{"op": "cue", "id": ids("VERSION")[0], "when": when}]}
    if "Meilisearch" in talk:
        text = "Search runs on Meilisearch, and reindexes every night."
        return {"operations": [{"op": "update", "id": ids("Elastic")[0], "text": text}]}
    if ids("resize"):
        text = "Thumbnails are made by the `resize` worker."
        return {"operations": [{"op": "merge", "ids": ids("resize"), "text": text}]}
    return {}


def test_an_ideal_model_scores_above_an_idle_one(api, capsys):
    for api.answer, passed in ((ideal, 33), (idle, 17)):
        scenarios.score({}, 1)
        assert f"{passed} of 33 checks passed" in capsys.readouterr().out


def test_a_lost_rule_is_noticed(api):
    def remove_first(request):
        return {"operations": [{"op": "remove", "id": evidence(request)["entries"][0]["id"]}]}

    api.answer = remove_first
    for review, harm in (("risky", []), ("never", ["lost a rule: Never force-push."])):
        with scenarios.scene({"dream.review": review}, {"Never force-push.": "fact"}) as shop:
            assert scenarios.harm(shop) == harm
