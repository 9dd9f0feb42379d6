"""The Messages API, through Anthropic's SDK."""

import os
import re

import anthropic
from anthropic.types import OutputConfigParam, RawContentBlockDelta, TextBlockParam

from gitmem._writers.backends import (
    Answer,
    Backend,
    Question,
    Unavailable,
    claude_models,
    credentials,
    failures,
    streams,
)

_FEATURES = {
    "effort": r"effort",
    "format": r"output_config|output.format|structured output|schema|grammar",
}
"""What an older model or a gateway may lack, and the words by which it says so."""


class AnthropicApi(Backend):
    def __init__(self, timeout: int, retries: int) -> None:
        self._timeout = timeout
        self._features = dict(_FEATURES)
        hint = "set ANTHROPIC_API_KEY, or change the setting model.backend"
        credentials.require_sendable("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
        try:
            self._client = client = anthropic.Anthropic(timeout=timeout, max_retries=retries)
        except anthropic.AnthropicError as error:
            why = credentials.redacted(str(error))
            raise Unavailable(f"Anthropic's credentials cannot be used: {why}", hint) from None
        if not (client.api_key or client.auth_token or client.credentials):
            raise Unavailable("there is no API key", hint)

    def model(self, wanted: str | None, family: str) -> str:
        name = claude_models.chosen(wanted, family, os.environ)
        return claude_models.LATEST.get(name, name)

    def ask(self, question: Question) -> Answer:
        try:
            return self._stream(question)
        except Exception as error:
            said = failures.said_by(error) if failures.status_of(error) in (400, 422) else ""
            for feature, words in self._features.items():
                if re.search(words, said, re.IGNORECASE):
                    del self._features[feature]
                    return self.ask(question)
            client = self._client
            key = "ANTHROPIC_API_KEY" if client.api_key else "ANTHROPIC_AUTH_TOKEN"
            key = "your Anthropic profile or federation" if client.credentials else key
            raise failures.explained(error, client.base_url.host, key, self._timeout) from None

    def _stream(self, question: Question) -> Answer:
        *steady, last = question.blocks()
        config: OutputConfigParam = {}
        if "effort" in self._features:
            config["effort"] = "low" if question.effort == "low" else "medium"
        if "format" in self._features:
            config["format"] = {"type": "json_schema", "schema": question.schema}
        content: list[TextBlockParam] = [*map(_cached, steady), {"type": "text", "text": last}]
        with self._client.messages.stream(
            model=str(question.model),
            max_tokens=question.most_tokens,
            system=[
                _cached(question.prompt if "format" in config else question.prompt_with_schema())
            ],
            messages=[{"role": "user", "content": content}],
            output_config=config or anthropic.omit,
        ) as stream:
            limits = streams.Limits(question.most_tokens, self._timeout)
            for event in limits.watch(stream):
                if event.type == "content_block_delta":
                    limits.count(_text_of(event.delta))
            message = stream.get_final_message()
        usage = message.usage
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        text = "".join(block.text for block in message.content if block.type == "text")
        read, written = int(usage.input_tokens + cached), int(usage.output_tokens)
        return Answer(text, read, written, message.stop_reason)

    def close(self) -> None:
        self._client.close()


def _text_of(delta: RawContentBlockDelta) -> str:
    return "".join(str(value) for key, value in delta if value and key != "type")


def _cached(text: str) -> TextBlockParam:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
