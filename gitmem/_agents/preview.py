"""What `context` shows for a prompt, a file or a command: what a hook would give."""

from __future__ import annotations

from gitmem import _clients
from gitmem._agents import injection, recalled, visited
from gitmem._agents.memory_map import size
from gitmem._agents.recall import Moment, Reader, find
from gitmem._agents.visits import Visit, Visits
from gitmem._clients.client import Client, Situation
from gitmem._clients.notices import Notices
from gitmem._workspace import Workspace
from gitmem.records import Injection


class Preview:
    """A moment in a conversation that has seen nothing yet."""

    def __init__(
        self, workspace: Workspace, client: Client, prompt: str, file: str, command: str
    ) -> None:
        self._workspace = workspace
        project, folder = workspace.project, injection.folder_of(workspace)
        self.root = project.checkout.worktree if project.checkout else project.root or folder
        self.moment = Moment(folder, prompt=Notices(_clients.every()).strip_prompt(prompt))
        self.moment.add_tool([file] if file else [], command)
        self._reader = Reader(client, Situation(folder, reading=self.moment.files if file else ()))
        off = (key for key in ("enabled", "recall.auto") if not workspace.settings[key])
        self.switched_off = next(off, None)

        lasting = [scope for scope in workspace.agent_scopes() if scope.kind.is_lasting]
        for scope in lasting:
            workspace.try_capture(scope)
        self.among = [scope for scope in lasting if scope.head() and not self.switched_off]
        found = find(workspace.home, self.among, self.moment, self.root, self._reader, wait=True)
        self._found = found or []
        self.own = recalled.compose(workspace, self._found, self._reader)
        """What the project's own scopes give."""
        self.visits = self._visits()

    def _visits(self) -> list[Visit]:
        workspace = self._workspace
        if workspace.is_global or self.switched_off:
            return []
        visits = Visits(workspace.home, workspace.project_id_of(workspace.scope), self.root, {})
        return visits.at(self.moment, self._reader, is_prompt=False)

    def injection(self) -> Injection:
        """The project's own notes, and then those of the other projects that are touched."""
        workspace, reader, told = self._workspace, self._reader, self.own.injection()
        had = [(each.scope, part.id) for each in self._found for part in each.passage.parts]
        for visit in self.visits:
            found = find(workspace.home, visit.scopes, self.moment, visit.root, reader, wait=True)
            found = visited.without(found or [], had)
            room = reader.client.output_limit - size(told.text)
            told = visited.joined(told, visited.tell(workspace, visit, found, reader, room))
        return told
