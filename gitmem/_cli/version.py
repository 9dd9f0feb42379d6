"""The version as `--version` prints it. Any commit may be released, so it names the source too."""

from hashlib import sha256
from pathlib import Path

from gitmem import __version__

_PACKAGE = Path(__file__).parents[1]
_SOURCE = (".py", ".md", ".js", ".css", ".html", ".svg")
_ONLY_IN_A_WHEEL = "_demo_notes"


def full(package: Path = _PACKAGE) -> str:
    """The same from a wheel as from its checkout, whichever line ends git gave that."""
    files = {
        file.relative_to(package).as_posix(): file
        for file in package.rglob("*")
        if file.suffix in _SOURCE and not file.name.startswith(".")
    }
    digest = sha256()
    for name, file in sorted(files.items()):
        if not name.startswith(_ONLY_IN_A_WHEEL):
            content = file.read_bytes().replace(b"\r\n", b"\n")
            digest.update(name.encode() + sha256(content).digest())
    return f"{__version__}+{digest.hexdigest()[:8]}"
