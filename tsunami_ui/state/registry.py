"""The workspaces in memory, which are a cache over the store."""

from collections import OrderedDict
from threading import Lock
from weakref import WeakValueDictionary

from tsunami_core.i18n.messages import _
from tsunami_ui.state.store import ProjectRecord, ProjectStore
from tsunami_ui.state.workspace import Workspace, generate_token

_RECENT_COUNT = 8


class WorkspaceRegistry:
    """Gives all of a browser's tabs the same workspace for a token, and other browsers none.

    A workspace stays in memory while a session or a job uses it, or it is among the most recent.
    """

    def __init__(self, store: ProjectStore) -> None:
        self.store = store
        self._workspaces: WeakValueDictionary[str, Workspace] = WeakValueDictionary()
        self._recent: OrderedDict[str, Workspace] = OrderedDict()
        self._lock = Lock()

    def create_workspace(self, owner: str, token_prefix: str = "") -> Workspace:
        return self._register(Workspace(self.store, owner, token_prefix + generate_token()))

    def find_workspace(self, owner: str, token: str) -> Workspace | None:
        if workspace := self._workspaces.get(token):
            return workspace if workspace.owner == owner else None
        if self._find_record(owner, token) is None:
            return None
        workspace = Workspace(self.store, owner, token)
        workspace.restore_revision(0)
        return self._register(workspace)

    def mark_used(self, workspace: Workspace) -> None:
        if workspace.is_empty:
            return
        with self._lock:
            self._recent[workspace.token] = workspace
            self._recent.move_to_end(workspace.token)
            for token in list(self._recent)[:-_RECENT_COUNT]:
                if self._recent[token].save_error is None:  # else memory has the only copy
                    del self._recent[token]

    def rename_project(self, owner: str, token: str, name: str) -> None:
        if self._find_record(owner, token):
            self.store.rename_project(token, name)

    def duplicate_project(self, owner: str, token: str) -> None:
        if record := self._find_record(owner, token):
            name = _("{name} (copy)", name=record.name).strip()
            self.store.duplicate_project(token, generate_token(), name)

    def delete_project(self, owner: str, token: str) -> None:
        if self._find_record(owner, token):
            (self._workspaces.get(token) or Workspace(self.store, owner, token)).delete_project()

    def _find_record(self, owner: str, token: str) -> ProjectRecord | None:
        record = self.store.find_record(token)
        return record if record and record.owner == owner else None

    def _register(self, workspace: Workspace) -> Workspace:
        """Two tabs can load one project at once; both get the first workspace."""
        with self._lock:
            return self._workspaces.setdefault(workspace.token, workspace)
