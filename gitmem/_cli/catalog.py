"""Every command, by topic. A command's module is imported only when it is needed."""

from collections.abc import Callable
from importlib import import_module

TOPICS = {
    "Getting started": {
        "setup": "setup.setup",
        "learn": "learn.learn",
        "demo": ".demo.demo",
    },
    "Entries": {
        "status": "files.status",
        "list": "entries.list_entries",
        "search": "search.search",
        "add": "entries.add",
        "edit": "entries.edit",
        "forget": "entries.forget",
        "stale": "search.stale",
    },
    "History": {
        "review": "review.review",
        "rollback": "history.rollback",
        "log": "history.log",
        "diff": "history.diff",
        "show": "history.show",
        "blame": "history.blame",
        "restore": "history.restore",
        "ui": "ui.ui",
    },
    "Agents": {
        "context": "agents.context",
        "enforce": "gates.enforce",
        "history": "agents.history",
        "install": "agents.install",
        "uninstall": "agents.uninstall",
        "adopt": "agents.adopt",
        "hook": "agents.hook",
        "mcp": "agents.mcp",
    },
    "Files": {
        "import": "files.import_notes",
        "export": "files.export",
        "path": "files.path",
        "reconcile": "files.reconcile",
    },
    "Writers": {
        "dream": "writers.dream",
        "runs list": "writers.list_runs",
        "runs show": "writers.show",
        "runs approve": "writers.approve",
        "runs reject": "writers.reject",
        "runs reopen": "writers.reopen",
        "runs cancel": "writers.cancel",
        "checkpoint": "writers.checkpoint",
        "distill": "writers.distill",
        "skills list": "writers.skills_list",
        "skills install": "writers.skills_install",
        "profile": "writers.profile",
        "digest add": "writers.digest_add",
        "digest list": "writers.digest_list",
        "prompts": "writers.prompts",
    },
    "Sync": {
        "remote add": "sync.remote_add",
        "remote list": "sync.remote_list",
        "remote remove": "sync.remote_remove",
        "sync": "sync.sync",
        "conflicts": "sync.conflicts",
        "resolve": "sync.resolve",
    },
    "Teams": {
        "team join": "team.join",
        "team leave": "team.leave",
        "team incoming": "team.incoming",
        "team accept": "team.accept",
        "team reject": "team.reject",
        "team undo": "team.undo",
        "team withdraw": "team.withdraw",
        "share": "team.share",
    },
    "Privacy": {
        "scrub": "privacy.scrub",
        "purge": "privacy.purge",
    },
    "Upkeep": {
        "usage": "usage.usage",
        "doctor": "upkeep.doctor",
        "config get": "upkeep.get",
        "config set": "upkeep.set_value",
        "config unset": "upkeep.unset",
        "config list": "upkeep.list_values",
        "project list": "upkeep.project_list",
        "project link": "upkeep.project_link",
        "semantic setup": "search.setup",
        "semantic remove": "search.remove",
        "gc": "upkeep.gc",
    },
}
COMMANDS = {name: target for topic in TOPICS.values() for name, target in topic.items()}
DAILY = {
    "Start": ("setup", "learn"),
    "See and change memory": ("status", "list", "search", "add", "edit", "forget", "context"),
    "Review and undo": ("review", "log", "diff", "rollback", "ui"),
    "Keep it working": ("enforce", "dream", "sync", "usage", "doctor"),
}
"""What `gitmem --help` lists, in the order of use. It has to fit a screen."""

GROUPS = {
    "skills": """List distilled skills, or install one into an agent.

    gitmem skills""",
    "digest": """Add or list the summaries that the profile is made from.

    gitmem digest list""",
    "runs": """See background work, and approve, reject or cancel it.

    gitmem runs
    gitmem runs approve 5d1c09af""",
    "remote": """Choose where memory is synced to.

    gitmem remote add git@example.com:me/memory.git --all""",
    "team": """Join a team's memory, and decide what of it your agents get.

    gitmem team incoming""",
    "config": """Read and change settings.

    gitmem config set search.score_floor 0.3""",
    "semantic": """Set up search by meaning, or remove it.

    gitmem semantic setup""",
    "project": """List projects, or join two that are one.

    gitmem project list""",
}

STORE_WIDE = (
    "scrub",
    "install",
    "uninstall",
    "hook",
    "doctor",
    "digest",
    "profile",
    "prompts",
    "runs",
    "config",
    "semantic",
    "gc",
    "demo",
)
"""Commands that no scope flag affects. They accept the flags, but their help omits them."""


def load(name: str) -> Callable[..., int | None]:
    """The function behind a command. It returns an exit code, or None for success."""
    module, _, function = COMMANDS[name].rpartition(".")
    found = import_module(f".{module}", "gitmem._cli.commands")
    return getattr(found, function)  # type: ignore[no-any-return]
