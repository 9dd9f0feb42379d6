"""Servers that speak an API in their own way. Each works, or fails with its cause."""

import json
import threading
import time
from itertools import chain, repeat

import pytest

from gitmem._writers import model
from gitmem._writers.backends.openai_api import OpenaiApi
from tests.model_api import Reply
from tests.writers.conftest import ADD

PLAN = json.dumps(ADD)


def chunk(stop=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}


def limits(server):
    return [request["max_tokens"] for request in server.requests]


def thinker(request):
    return ADD if request["max_tokens"] > 5000 else Reply("", stop="max_tokens")


def test_a_model_with_no_listed_window_gets_room_to_think(server, memory):
    server.answer = thinker
    run = memory.dream()
    assert (run.status, run.input_tokens, limits(server)) == ("applied", 240, [1024, 16_000])


@pytest.mark.parametrize(
    ("setting", "asked"),
    [
        (("model.reply_size", 4000), [1024, 4000]),
        (("model.reply_size", 500), [500]),
        (("model.window", 8000), [2000]),
    ],
)
def test_no_reply_gets_more_room_than_the_settings_allow(server, memory, setting, asked):
    server.answer = thinker
    memory.set_setting(*setting)
    assert "cut off" in memory.dream().error and limits(server) == asked


def test_a_refused_limit_names_its_setting(server, memory):
    server.answer = Reply("Invalid max_tokens value, the valid range is [1, 512]", status=400)
    assert "model.reply_size" in memory.dream().hint


@pytest.mark.parametrize(
    ("facts", "limit"),
    [
        ({"max_model_len": 32_000}, 8000),
        ({"max_context_length": "32000"}, 8000),
        ({"context_length": 32_000.0}, 8000),
        ({"meta": {"n_ctx": 32_000, "n_ctx_train": 900_000}}, 8000),
        ({"meta": {"n_ctx_train": 900_000}}, 1024),
        ({"context_length": 0, "context_window": True, "max_model_len": -1, "meta": 3}, 1024),
    ],
)
def test_a_window_is_found_under_each_name(server, memory, facts, limit):
    server.listing = {"data": [{"id": "small", **facts}]}
    assert memory.dream().status == "applied" and limits(server) == [limit]


@pytest.mark.parametrize(
    "listing",
    [
        {"data": [{"id": None}, {"id": 7}, {"id": []}, {"id": ""}, {}, None, {"id": "small"}]},
        {"data": [{"id": "small"}, {"id": "Qwen3-Embedding"}]},
        [{"id": "small"}],
    ],
)
def test_what_is_no_chat_model_in_a_list_is_passed_over(server, memory, listing):
    server.listing = listing
    run = memory.dream()
    assert (run.status, run.model) == ("applied", "small")


@pytest.mark.parametrize("listing", [{"data": [{"id": None}]}, {"data": 3}, b"<html>", b"null"])
def test_a_list_without_a_model_asks_for_its_name(server, memory, listing):
    server.listing = listing
    assert "model.name" in memory.dream().hint
    memory.set_setting("model.name", "small")
    assert memory.dream().status == "applied"


def test_a_list_that_never_ends_is_given_up_on(server, memory, monkeypatch):
    closed = threading.Event()
    monkeypatch.setattr(OpenaiApi, "_listed", property(lambda _: closed.wait(30) and {}))
    monkeypatch.setattr(OpenaiApi, "close", lambda _: closed.set())
    monkeypatch.setattr(model, "_SECONDS_TO_LIST", 0)
    assert "the list of models had not ended" in memory.dream().error


@pytest.mark.parametrize(
    "events",
    [
        *([chunk(stop, content=PLAN)] for stop in ("eos", "eos_token", "STOP", "stop_sequence")),
        [chunk(content="Hm, {so}.</think>"), chunk("stop", content=PLAN)],
        [
            chunk(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]),
            chunk("stop", content=[{"type": "text", "text": PLAN}]),
        ],
        [chunk("stop", content=PLAN), {"error": {"message": "the usage is unknown"}}],
        chain([chunk("stop", content=PLAN)], repeat({"usage": {"prompt_tokens": 1}})),
    ],
)
def test_a_reply_that_the_model_ended_counts(server, memory, events):
    server.answer = Reply(events=events)
    run = memory.dream()
    assert (run.status, run.error) == ("applied", None)


@pytest.mark.parametrize(
    ("stop", "cause"),
    [("model_length", "cut off"), ("abort", "broke off"), ("tired", '"tired"'), ([1], '"[1]"')],
)
def test_any_other_end_is_named(server, memory, stop, cause):
    server.answer = lambda _: Reply(events=[chunk(stop, content=PLAN)])
    assert cause in memory.dream().error


@pytest.mark.parametrize("field", ["content", "reasoning", "reasoning_content"])
def test_a_stream_without_an_end_is_stopped(server, memory, field):
    server.answer = Reply(events=repeat(chunk(**{field: "again " * 500}), 5000))
    assert "far past its token limit" in memory.dream().error and len(server.requests) == 1


def test_a_stream_of_nothing_counts_as_silence(server, memory):
    memory.set_setting("model.timeout", 1)
    server.answer = Reply(events=repeat(chunk(content="")))
    assert memory.dream().error == "the API sent no text for 1 seconds"


def slowly(event):
    while True:
        time.sleep(0.05)
        yield event


@pytest.mark.parametrize("keep_alive", [b": PROCESSING\n\n", b"\n", b" "])
@pytest.mark.parametrize("start", [[], [chunk(content="{")]])
def test_keep_alives_count_as_silence(server, memory, keep_alive, start):
    memory.set_setting("model.timeout", 1)
    server.answer = Reply(events=chain(start, slowly(keep_alive)))
    assert memory.dream().error == "the API sent no text for 1 seconds"


def test_keep_alives_after_the_end_of_a_reply_do_not_lose_it(server, memory):
    memory.set_setting("model.timeout", 1)
    server.answer = Reply(events=chain([chunk("stop", content=PLAN)], slowly(b": ping\n\n")))
    assert memory.dream().status == "applied"


def test_a_gateway_s_pings_count_as_silence(api, memory, ids):
    memory.set_setting("model.timeout", 1)
    api.answer = Reply(events=slowly({"type": "ping"}))
    assert memory.dream().error == "the API sent no text for 1 seconds"


def test_a_reply_has_a_time_limit_as_a_whole(server, memory, monkeypatch):
    monkeypatch.setattr(model, "_TIMEOUTS_IN_ALL", 0)
    server.answer = Reply(events=repeat(chunk(content="")))
    assert "the reply had not ended" in memory.dream().error


def test_a_gateways_stream_without_an_end_is_stopped(api, memory, ids):
    message = {"role": "assistant", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "again " * 500}
    start = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
    ]
    more = {"type": "content_block_delta", "index": 0, "delta": delta}
    api.answer = Reply(events=chain(start, repeat(more, 5000)))
    assert "far past its token limit" in memory.dream().error


@pytest.mark.parametrize("url", ["http://[::1/v1", "http://127.0.0.1:port/v1"])
def test_a_broken_address_is_named(server, memory, url):
    memory.set_setting("model.base_url", url)
    assert "is not the address of a server" in memory.dream().error
