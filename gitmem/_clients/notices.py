"""Telling what someone said from what a client, an editor or gitmem wrote around it."""

import re
from collections.abc import Sequence

from gitmem._clients.client import Client

_SLASH_COMMAND = re.compile(r"</?command-(?:name|args)>")


class Notices:
    """Those of some clients. Recall and the readers of transcripts both go by this."""

    def __init__(self, clients: Sequence[Client]) -> None:
        tags = ["gitmem-[a-z]+", *(tag for client in clients for tag in client.notice_tags)]
        self._tag = re.compile(rf"<({'|'.join(tags)})(?: [^<>]{{0,200}})?>")
        self._openings = tuple(each for client in clients for each in client.notice_openings)
        frames = [frame for client in clients for frame in client.prompt_frames]
        self._frames = [re.compile(frame, re.DOTALL | re.MULTILINE) for frame in frames]

    def strip_prompt(self, text: str) -> str:
        for frame in self._frames:
            text = frame.sub("", text, count=1)
        return self.strip(text)

    def strip(self, text: str) -> str:
        kept: list[str] = []
        position, has_words = 0, False
        while opening := self._tag.search(text, position):
            kept.append(text[position : opening.start()])
            has_words = has_words or bool(kept[-1].strip())
            if not has_words and self._is_notice(opening[0]):
                return ""
            closing = text.find(f"</{opening[1]}>", opening.end())
            if closing >= 0:
                position = closing + len(opening[1]) + 3
            else:
                # A client may cut an injection short, and then the rest is all memory.
                cut_short = opening[1].startswith("gitmem-") or not opening.start()
                kept.append("" if cut_short else text[opening.start() :])
                position = len(text)
        text = "".join([*kept, text[position:]]).strip()
        if "<command-name>" in text:
            text = " ".join(_SLASH_COMMAND.sub(" ", text).split())
        return "" if self._is_notice(text) else text

    def _is_notice(self, text: str) -> bool:
        if text.startswith("/"):
            return text.split(maxsplit=1)[0] in self._openings
        return text.startswith(self._openings)
