"""What git's and libgit2's complaints about a remote mean, and what to do about each."""

import re

from gitmem._store.message import one_line
from gitmem._sync.transport import host_rules
from gitmem._sync.transport.address import Address
from gitmem.errors import GitmemError


class RemoteError(GitmemError):
    """A remote could not be reached, or would not do what was asked."""


class CorruptCache(RemoteError):
    """The fault may lie in this machine's copy of the remote, which can be fetched again."""


class RuleBroken(RemoteError):
    """The host will refuse the same push again."""


_LATER = "your memory here is whole; run `gitmem sync` again"
_LOGIN = (
    "check the key or token with `git ls-remote {url}`; with no terminal, gitmem cannot ask, so "
    "keep it in a credential helper or ssh-agent"
)
_ASK_OWNER = "ask its owner to allow branches under gitmem/; your changes stay here until then"
# The first that fits wins, since one failure often brings on the complaints below it.
_KINDS = (
    (r"no space left|disk quota", "a disk filled up while syncing with {url}", "free some space"),
    (
        r"hash algorithm|mismatched algorithms|object format",
        "{url} is a SHA-256 repository, and memory is kept in SHA-1 ones",
        "use a repository made with `git init --bare --object-format=sha1`",
    ),
    (
        r"unsupported extension name|unknown repository extension",
        "{url} is in a format, such as reftable, that needs a newer git than this machine has",
        "install git 2.45 or later",
    ),
    (
        r"dubious ownership|not owned by current user",
        "{url} belongs to another user, so git does not trust it",
        "if you do, add its full path to git's safe.directory",
    ),
    (
        r"host key verification|host identification has changed|ssh hostkey",
        "the ssh host key of {url} is unknown or has changed",
        "connect once with ssh, and check the key that it shows",
    ),
    (
        r"certificate",
        "the certificate of {url} is not trusted",
        "check this machine's clock, and git's http.sslCAInfo",
    ),
    (
        r"authentication (failed|required)|could not read (username|password)|\b401\b"
        r"|permission denied \(|permission denied, please|authentication replays|authenticate"
        r"|unable to get password",
        "{url} did not accept your credentials",
        _LOGIN,
    ),
    (
        r"not found|does not appear to be a git|not a git repository|\b404\b|gitfile format"
        r"|could not find repository|failed to resolve path|unsupported url protocol",
        "there is no git repository at {url}, or you may not see it",
        "check the address, or create an empty repository there (`git init --bare` for a path)",
    ),
    (
        r"\b403\b|permission.* denied|access denied|read.only|not allowed to|insufficient perm"
        r"|unable to create temporary object|service not enabled",
        "you may not {verb} {url}",
        "ask its owner for access; {kept}",
    ),
    (
        r"could not resolve|failed to resolve|connection refused|unreachable|no route to host"
        r"|(failed|unable|couldn't) (to )?connect",
        "{url} cannot be reached",
        f"check the network, VPN or proxy; {_LATER} when you are online",
    ),
    (r"timed out", "{url} stopped answering", f"{_LATER}, or raise the setting sync.timeout"),
    (
        r"early eof|unexpected (disconnect|eof)|hung up|connection (was )?(reset|closed)"
        r"|rpc failed|broken pipe|transfer closed|empty reply|bytes of .* expected"
        r"|invalid eof",
        "the connection to {url} was cut",
        _LATER,
    ),
)
_LOCAL_DAMAGE = re.compile(
    r"bad object|corrupt|\.lock\b|cannot lock|did not send all|unresolved delta|bad config"
    r"|object file|packfile|object not found|not a git repository: '.*remotes",
    re.IGNORECASE,
)
_BEHIND = re.compile(r"fetch first|non-fast-?forward|stale info")
_MAY_PASS = re.compile(
    r"\block|failed to (update|write)|incorrect old value|already exists|unpack|missing necessary"
    r"|internal|try again|timed out",
    re.IGNORECASE,
)
_NOISE = re.compile(
    r"^(please make sure|and the repository|to |from |done$|hint:|warning: permanently"
    r"|error: failed to push|fatal: could not read from remote|(remote: )?total \d|delta compr"
    r"|(remote: )?\w+ (objects|deltas):)",
    re.IGNORECASE,
)


def explain(address: Address, said: str, *, pushing: bool) -> RemoteError:
    detail = gist(address, said)
    words = {
        "url": address.shown,
        "verb": "write to" if pushing else "read",
        "kept": "its changes still arrive, and yours stay here" if pushing else _LATER,
    }
    kind = CorruptCache if not pushing and _LOCAL_DAMAGE.search(said) else RemoteError
    # A repository may be called anything, "certificates" included.
    complaint = address.scrub(said).replace(address.shown, "")
    complaint = re.sub(r"'[^' ]*/[^' ]*'|\(\d+/\d+\)|objects: .*|Total .*", "", complaint)
    for pattern, message, hint in _KINDS:
        if re.search(pattern, complaint, re.IGNORECASE):
            return kind(f"{message.format(**words)} ({detail})", hint.format(**words))
    return kind(
        f"gitmem could not {words['verb']} {address.shown} ({detail})", _LOGIN.format(**words)
    )


def refusal(address: Address, reason: str, said: str) -> RemoteError:
    """Why a remote that was reached turned one branch down."""
    if "unpack" in reason and re.search("permission|temporary object|no space", said, re.I):
        return explain(address, said, pushing=True)
    detail = gist(address, f"{reason}\n{said}")
    rejected = f"{address.shown} rejected the push ({detail})"
    # What the host said may be about another branch of the same push.
    if _BEHIND.search(reason):
        return RemoteError(rejected, _LATER)
    if rule := host_rules.broken(address.scrub(f"{reason}\n{said}")):
        detail = gist(address, host_rules.findings(said) or f"{said}\n{reason}")
        return RuleBroken(f"{rule.cause.format(url=address.shown)} ({detail})", rule.cure)
    if "hook" in reason:
        return RemoteError(f"a hook at {rejected}", _ASK_OWNER)
    return RemoteError(rejected, _LATER if _MAY_PASS.search(reason) else _ASK_OWNER)


def gist(address: Address, said: str) -> str:
    lines = (line.strip() for line in re.split(r"[\r\n]", address.scrub(said)))
    kept = (
        re.sub(r"^((fatal|error|remote): ?)+", "", line).rstrip(".")
        for line in lines
        if not _NOISE.match(line)
    )
    return one_line("; ".join(dict.fromkeys(filter(None, kept))), 300) or "no reason was given"
