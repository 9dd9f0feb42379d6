"""Chat Completions, through OpenAI's SDK: OpenAI itself, OpenRouter, Ollama, vLLM and the like."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletionChunk

from gitmem._writers.backends import (
    Answer,
    Backend,
    ModelError,
    Question,
    Unavailable,
    credentials,
    failures,
    model_list,
    streams,
)

_OPENAI = "https://api.openai.com/v1"
_MODELS = {"haiku": "gpt-6-luna", "sonnet": "gpt-6-sol", "opus": "gpt-6-sol"}
_FEATURES = {
    "stream_options": r"stream_options|include_usage",
    "reasoning_effort": r"reasoning.effort",
    "max_tokens": r"max_completion_tokens",
    "response_format": r"response.format|schema|grammar|structured output|guided",
}
"""What a server may lack, and the words by which it says so."""
_STOPS = {
    **dict.fromkeys(("stop", "eos", "eos_token"), "end_turn"),
    **dict.fromkeys(("length", "model_length", "token_limit"), "max_tokens"),
    **dict.fromkeys(("tool_calls", "function_call"), "tool_use"),
    **dict.fromkeys(("", "abort", "error"), None),
    "content_filter": "refusal",
}
"""The names of OpenAI and of other servers, where they differ from the Messages API's."""


class OpenaiApi(Backend):
    def __init__(self, timeout: int, retries: int, base_url: str | None) -> None:
        url = (base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI).strip()
        self._host = _host_of(url)
        self._is_openai = self._host == urlsplit(_OPENAI).netloc
        is_routed = self._host == "openrouter.ai" and os.environ.get("OPENROUTER_API_KEY")
        self._key = "OPENROUTER_API_KEY" if is_routed else "OPENAI_API_KEY"
        if self._is_openai and not os.environ.get(self._key):
            raise Unavailable(
                "there is no API key", "set OPENAI_API_KEY, or model.base_url for another server"
            )
        credentials.require_sendable(self._key)
        self._timeout = timeout
        self._features = dict(_FEATURES)
        del self._features["max_tokens" if self._is_openai else "reasoning_effort"]
        self._spells_out = False
        self._client = openai.OpenAI(
            # The SDK wants a key even for a server that does not.
            api_key=os.environ.get(self._key, "").strip() or "none",
            base_url=url,
            timeout=timeout,
            max_retries=retries,
        )

    @cached_property
    def _listed(self) -> dict[str, int | None]:
        try:
            client = self._client.with_options(timeout=10, max_retries=0)
            return model_list.windows(client.get("/models", cast_to=object))
        except Exception as error:
            if isinstance(error, openai.APIConnectionError | openai.AuthenticationError):
                raise failures.explained(error, self._host, self._key, 10) from None
            return {}

    def model(self, wanted: str | None, family: str) -> str:
        if wanted := wanted or os.environ.get("OPENAI_MODEL"):
            return wanted
        if self._is_openai:
            return _MODELS[family]
        names = [name for name in self._listed if "embed" not in name.lower()]
        if len(names) != 1:
            among = f", such as {', '.join(names[:5])}" if names else ""
            raise ModelError(
                f"no model is chosen, and {self._host} lists {len(names)}",
                f"name one with `gitmem config set model.name NAME`{among}",
            )
        return names[0]

    def window(self, model: str | None) -> int | None:
        return 128_000 if self._is_openai else self._listed.get(str(model))

    def ask(self, question: Question) -> Answer:
        try:
            return self._stream(question)
        except Exception as error:
            is_refused = failures.status_of(error) in (400, 404, 422, 500, 501)
            for feature, words in self._features.items():
                if is_refused and re.search(words, failures.said_by(error), re.IGNORECASE):
                    del self._features[feature]
                    return self.ask(question)
            raise failures.explained(error, self._host, self._key, self._timeout) from None

    def insist_on_schema(self) -> bool:
        """Some servers accept a schema, and ignore it."""
        is_news = not self._spells_out and "response_format" in self._features
        self._spells_out = True
        return is_news

    def _stream(self, question: Question) -> Answer:
        schema = {"name": "reply", "strict": True, "schema": question.schema}
        every: dict[str, Any] = {
            "stream_options": {"include_usage": True},
            "reasoning_effort": question.effort,
            "max_tokens": question.most_tokens,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        options = {key: every[key] for key in self._features}
        if "max_tokens" not in options:
            options["max_completion_tokens"] = question.most_tokens
        is_bound = "response_format" in options and not self._spells_out
        prompt = question.prompt if is_bound else question.prompt_with_schema()
        with self._client.chat.completions.create(
            model=str(question.model),
            messages=[
                {"role": "system", "content": prompt},
                {"role": "user", "content": "\n".join(question.blocks())},
            ],
            stream=True,
            **options,
        ) as stream:
            return _answer(stream, streams.Limits(question.most_tokens, self._timeout))

    def close(self) -> None:
        self._client.close()


def _host_of(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if re.match(r"https?://[\w\[]", url) and parts.port != 0:
            return parts.netloc.rpartition("@")[2]
    shown = re.sub(r"[^/]*@", "", url)
    raise ModelError(
        f'"{shown[:80]}" is not the address of a server',
        "set model.base_url to one such as http://127.0.0.1:11434/v1",
    )


def _answer(chunks: Iterable[ChatCompletionChunk], limits: streams.Limits) -> Answer:
    text, read, written, stop, refused, came = "", 0, 0, "", False, False
    try:
        for chunk in limits.watch(chunks):
            came, delta = True, {}
            for choice in (chunk.choices or [])[:1]:
                stop = str(choice.finish_reason or stop).lower()
                delta = dict(choice.delta or {})
            text += _text_of(delta.get("content"))
            refused = refused or bool(delta.get("refusal"))
            if chunk.usage:
                read, written = chunk.usage.prompt_tokens, chunk.usage.completion_tokens
            if stop and chunk.usage:
                break
            limits.count(_written_in(delta))
    except Exception:
        # Only the count of tokens follows the end of a reply.
        if not stop:
            raise
    if not came:
        raise ValueError("the reply is not a stream")
    reason = "refusal" if refused else _STOPS.get(stop, stop)
    return Answer(text, int(read or 0), int(written or 0), reason)


def _text_of(content: Any) -> str:
    """It may be a list of parts, with the model's thinking among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


def _written_in(delta: dict[str, Any]) -> str:
    """Thinking has no agreed field, and a server may send it in two."""
    parts = (delta.get(key) for key in ("content", "reasoning", "reasoning_content", "refusal"))
    written = next(filter(None, parts), "")
    # A list of parts holds about one token.
    return written if isinstance(written, str) else "part"
