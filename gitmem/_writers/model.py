"""Choosing a backend for a run, and the one way in which anything is sent to a model."""

from __future__ import annotations

import json
import math
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from functools import cached_property
from importlib.util import find_spec
from typing import Any, TypeVar

from gitmem._entries.limits import BYTES_PER_TOKEN
from gitmem._home import kinds, ledger
from gitmem._home.programs import find as find_program
from gitmem._privacy.pseudonyms import Pseudonymiser
from gitmem._transcripts.excerpt import size
from gitmem._workspace import Workspace
from gitmem._writers import backends, plan, prompts, schema
from gitmem._writers.backends import (
    AGAIN,
    SLOWER,
    Answer,
    Backend,
    Malformed,
    ModelError,
    Question,
    Unavailable,
)
from gitmem._writers.run import ActiveRun
from gitmem.errors import GitmemError, InvalidInput
from gitmem.records import Outcome

_FAMILIES = {"checkpoint": "haiku", "dream": "sonnet", "distill": "sonnet", "profile": "opus"}
_ANTHROPIC_KEYS = (
    "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE",
    "ANTHROPIC_FEDERATION_RULE_ID",
)  # fmt: skip
_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_PROBE = "doctor"
"""The writer under which `usage` counts the request of `doctor --model`."""
_SCHEMA_TOKENS = 450
_SMALLEST_ROOM = 400
_SHORT_REPLY = 8000
_TOKENS_AN_OPERATION = 128
_TIMEOUTS_IN_ALL = 12
"""A stream that never falls silent still has to end."""
_SECONDS_TO_LIST = 30
_SMALL_WINDOW = 4096
"""Ollama's default. It does not say so, and drops the start of a longer request in silence."""
_Result = TypeVar("_Result")


def backends_for(settings: Mapping[str, Any], client: object = None) -> list[str]:
    """Those to try, in order. `client` had the conversation, so its own program comes first."""
    if (backend := settings["model.backend"]) != "auto":
        return [] if backend == "offline" else [backend]
    if settings["model.base_url"]:
        # Whoever names a server of their own does not want a hosted one in its place.
        return ["openai"]
    is_set = os.environ.get
    programs = ["codex", "claude"] if client == "codex" else ["claude", "codex"]
    in_cloud = any(is_set(name, "").lower() in ("1", "true") for name in _CLOUDS)
    found = ["anthropic"] if any(map(is_set, _ANTHROPIC_KEYS)) and not in_cloud else []
    found += [f"{name}-cli" for name in programs if find_program(name)]
    if (is_set("OPENAI_API_KEY") or is_set("OPENAI_BASE_URL")) and find_spec("openai"):
        found.append("openai")
    return found


def backend_for(settings: Mapping[str, Any]) -> str:
    return next(iter(backends_for(settings)), "offline")


def payer_of(settings: Mapping[str, Any], backend: str) -> str | None:
    """Whose quota a backend spends, in words that follow "uses"."""
    if backend == "anthropic":
        name = next(filter(os.environ.get, _ANTHROPIC_KEYS), None)
        return f"your Anthropic API account ({name})" if name else "your Anthropic API account"
    if backend == "openai":
        is_own = settings["model.base_url"] or os.environ.get("OPENAI_BASE_URL")
        return "the server that you have set" if is_own else "your OpenAI API key (OPENAI_API_KEY)"
    if backend == "offline":
        return None
    return f"the subscription or key that `{backend.removesuffix('-cli')}` is signed in with"


def with_backend(
    work: Callable[[ActiveRun, Model | None], Outcome], offline: bool, client: object = None
) -> Callable[[ActiveRun], Outcome]:
    """`work` is given no model when there is none, or when a checkpoint's model has failed."""

    def attempt(run: ActiveRun) -> Outcome:
        settings, errors = run.workspace.settings, list[GitmemError]()
        if not offline:
            for backend in backends_for(settings, client):
                try:
                    with closing(Model(run, backend)) as model:
                        return work(run, model)
                except ModelError as error:
                    errors.append(error)
                    if isinstance(error, Unavailable) and settings["model.backend"] == "auto":
                        continue
                    if run.kind != "checkpoint":
                        raise
                    del errors[:-1]
                    break
        if errors:
            run.blame(errors[0])
            run.notes.append(f"No model was used: {run.record.error}; {errors[0].hint}.")
        run.record.backend, run.record.model = "offline", None
        return work(run, None)

    return attempt


class Ready(plan.Strict):
    ready: bool


def probe(workspace: Workspace) -> str:
    """Make one tiny request as a checkpoint would, and say what answered."""
    run = ActiveRun(workspace, "checkpoint", workspace.scope, dry_run=True, writer=_PROBE)

    def work(run: ActiveRun, model: Model | None) -> Outcome:
        if model:
            model.ask(Ready, {"ready": True}, prompt="Repeat the evidence, as JSON.")
        return Outcome(rev=None)

    with_backend(work, offline=False)(run)
    record = run.record
    if record.error or record.backend == "offline":
        raise ModelError(
            record.error or "there is no model to ask",
            record.hint or "sign in to `claude` or `codex`, or see the setting model.backend",
        )
    tokens = record.input_tokens + record.output_tokens
    return f"{record.model or 'the model'} answered through {record.backend} ({tokens} tokens)"


class Model:
    """Nothing is loaded or contacted until a writer has something to ask."""

    def __init__(self, run: ActiveRun, backend: str) -> None:
        self._run = run
        self._settings = run.workspace.settings
        self._pseudonyms = Pseudonymiser(run.scrubber())
        self._kind = backend
        self._opened: Backend | None = None
        self._was_cut_off = False
        self.payer = payer_of(self._settings, backend)
        self.most_requests = math.inf
        self.step = ""
        """Where the run stands, for its progress."""
        run.record.backend, run.record.model = backend, None

    @cached_property
    def room(self) -> int:
        """The most bytes of entries, and again of conversation, in one request."""
        return min(int(self._settings["model.request_size"]), self.capacity)

    @cached_property
    def capacity(self) -> int:
        """As `room`, but by the context window alone."""
        free = self._window - self._reply_size - size(self._prompt) // 4 - _SCHEMA_TOKENS
        if (capacity := free * BYTES_PER_TOKEN // 2) < _SMALLEST_ROOM:
            raise ModelError(
                f"a context window of {self._window} tokens leaves no room beside the prompt",
                "give the model a larger window, and set model.window to it",
            )
        return capacity

    @cached_property
    def _known_window(self) -> int | None:
        backend, name = self._backend, self._name
        return self._settings["model.window"] or self._look_up(lambda: backend.window(name))

    @property
    def _window(self) -> int:
        return self._known_window or _SMALL_WINDOW

    @property
    def _longest_reply(self) -> int:
        usual = 16_000 if self._kind == "openai" else 32_000
        wanted = int(self._settings["model.reply_size"] or usual)
        return min(wanted, self._window // 4) if self._known_window else wanted

    @property
    def _reply_size(self) -> int:
        """The part of the window that is kept for the reply."""
        return min(self._longest_reply, self._window // 4)

    @property
    def most_operations(self) -> int:
        """About how many fit in a reply."""
        return max(self._reply_size // _TOKENS_AN_OPERATION, 1)

    @cached_property
    def _prompt(self) -> str:
        has_room = self._window >= _SMALL_WINDOW
        return prompts.text(self._run.workspace.home, self._run.writer, with_gates=has_room)

    @cached_property
    def _name(self) -> str | None:
        kind = self._run.kind
        wanted = self._settings[f"model.{kind}"] or self._settings["model.name"]
        backend = self._backend
        return self._look_up(lambda: backend.model(wanted, _FAMILIES[kind]))

    def ask(
        self,
        shape: type[plan.Shape],
        *evidence: Mapping[str, Any],
        ids: Sequence[str] = (),
        prompt: str | None = None,
    ) -> plan.Shape:
        """Put what stays the same through a run first, so that it is cached.

        `ids` are those of the entries in the evidence.
        """
        run = self._run
        run.record.model = self._name
        run.save()
        asking = f"Asking {self._name or 'the model'} through {self._kind}"
        run.workspace.progress(f"{self.step}. {asking}" if self.step else asking)
        covered = self._pseudonyms.cover(evidence, plan.NAMING)
        question = self._question(
            shape, covered, ids, self._pseudonyms.cover(prompt or self._prompt)
        )
        try:
            return self._reply(shape, question)
        except Malformed:
            if not (self._may_ask_again and self._backend.insist_on_schema()):
                raise
            return self._reply(shape, question)

    def tokens(self, shape: type[plan.Shape], *evidence: Mapping[str, Any], spare: int = 0) -> int:
        """The most that such a request sends, with `spare` bytes of evidence more."""
        question = self._question(shape, evidence, (), self._prompt)
        sent = size(question.prompt_with_schema()) + sum(map(size, question.blocks()))
        return math.ceil((sent + spare) / BYTES_PER_TOKEN)

    def _question(
        self,
        shape: type[plan.Shape],
        evidence: Sequence[Mapping[str, Any]],
        ids: Sequence[str],
        prompt: str,
    ) -> Question:
        is_small = self._kind == "openai" and self._reply_size < _SHORT_REPLY
        return Question(
            self._name,
            prompt,
            [json.dumps(each, ensure_ascii=False) for each in evidence],
            schema.of(shape, ids, self.most_operations) if is_small else schema.of(shape),
            self._reply_size,
            "low" if self._run.kind == "checkpoint" else "medium",
        )

    @property
    def _may_ask_again(self) -> bool:
        return self._run.record.requests < self.most_requests

    def _reply(self, shape: type[plan.Shape], question: Question) -> plan.Shape:
        answer, run = self._answer(question), self._run
        if answer.stop == "max_tokens" and not self._was_cut_off:
            # A model that thinks first needs more than its share of a window that is only assumed.
            self._was_cut_off = True
            if self._longest_reply > question.most_tokens and self._may_ask_again:
                answer = self._answer(question)
        try:
            reply = schema.without_blanks(self._pseudonyms.uncover(answer.value()))
            return run.scrubbed(plan.validated(shape, reply, "the model's reply"))
        except InvalidInput as error:
            raise Malformed(error.message, AGAIN) from error
        except RecursionError as error:
            raise Malformed("the model's reply is nested too deeply", AGAIN) from error

    def _answer(self, question: Question) -> Answer:
        backend, record = self._backend, self._run.record
        if self._was_cut_off:
            question = question._replace(most_tokens=self._longest_reply)
        longest = self._settings["model.timeout"] * _TIMEOUTS_IN_ALL
        late = ModelError(f"the reply had not ended after {longest} seconds", SLOWER)
        run, tokens = self._run, None
        project = None if run.scope.kind is kinds.GLOBAL else run.workspace.project_id_of(run.scope)
        record.requests += 1
        try:
            answer = self._wait(lambda: backend.ask(question), longest, late)
            tokens = answer.input_tokens, answer.output_tokens
        finally:
            ledger.add_request(
                run.workspace.home,
                project,
                tokens,
                run=run.id,
                writer=run.writer,
                backend=self._kind,
                model=question.model,
                dry_run=run.dry_run and run.writer != _PROBE,
            )
        record.input_tokens += answer.input_tokens
        record.output_tokens += answer.output_tokens
        return answer

    def _look_up(self, work: Callable[[], _Result]) -> _Result:
        """For what a backend may have to ask its server."""
        late = ModelError(
            f"the list of models had not ended after {_SECONDS_TO_LIST} seconds",
            "set model.name and model.window, so that it is not needed",
        )
        return self._wait(work, _SECONDS_TO_LIST, late)

    def _wait(self, work: Callable[[], _Result], seconds: int, late: ModelError) -> _Result:
        """The call has a thread of its own, so that `runs cancel` need not wait for its end."""
        future = Future[_Result]()
        deadline = time.monotonic() + seconds

        def call() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        while wait([future], 0.05).not_done:
            self._run.check()
            if time.monotonic() > deadline:
                raise late
        return future.result()

    @property
    def _backend(self) -> Backend:
        self._opened = self._opened or _open(self._kind, self._settings)
        return self._opened

    def close(self) -> None:
        if self._opened:
            self._opened.close()


def _open(kind: str, settings: Mapping[str, Any]) -> Backend:
    timeout, retries = settings["model.timeout"], settings["model.retries"]
    if kind == "offline":
        return Backend()  # It is never asked, but a price can be worked out with it.
    if kind == "anthropic":
        return backends.anthropic_api.AnthropicApi(timeout, retries)
    if kind == "openai":
        if not find_spec("openai"):
            raise Unavailable("OpenAI's SDK is not installed", "install gitmem[openai]")
        return backends.openai_api.OpenaiApi(timeout, retries, settings["model.base_url"])
    return (
        backends.claude_cli.ClaudeCli(timeout, retries)
        if kind == "claude-cli"
        else backends.codex_cli.CodexCli(timeout)
    )
