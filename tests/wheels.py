"""`python3 dev.py wheels`: holds the table in docs/platforms.md to what the package index offers.

An installer takes the newest version that is allowed, and compiles it if it has no wheel. So it is
not enough that some older versions resolve from wheels alone: they must be the ones that it takes.
"""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "platforms.md"
PYTHONS = ("3.11", "3.12", "3.13")
_OLDEST_MACOS = "13.0"
_WHEELS_ONLY = ("--only-binary", ":all:")


class Claim(NamedTuple):
    platform: str
    python: str
    extras: tuple[str, ...]
    lacking: list[str]
    """The packages that are said to have no wheel."""


def claims(page: str) -> list[Claim]:
    found = []
    for platform, *cells in re.findall(r"(?m)^\|[^|]+\| `([\w-]+)` \|([^|]+)\|([^|]+)\|$", page):
        alone, with_semantic = (re.findall(r"`([\w-]+)`", cell) for cell in cells)
        for python in PYTHONS:
            found.append(Claim(platform, python, ("openai", "semantic"), with_semantic))
            # Where the two columns agree, one check serves for both.
            if alone != with_semantic:
                found.append(Claim(platform, python, ("openai",), alone))
    return found


def _resolve(claim: Claim, *arguments: str, given: str = "") -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header"]
    command += ["--python-platform", claim.platform, "--python-version", claim.python]
    command += ["--no-annotate", *arguments]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": _OLDEST_MACOS}
    return subprocess.run(command, input=given, cwd=ROOT, env=env, capture_output=True, text=True)


def _fault_of_wheels(claim: Claim) -> str | None:
    project = ["pyproject.toml", *(f"--extra={each}" for each in claim.extras)]
    from_wheels = _resolve(claim, *project, *_WHEELS_ONLY)
    if from_wheels.returncode:
        return from_wheels.stderr.strip()
    usual = _resolve(claim, *project)
    if usual.returncode:
        return usual.stderr.strip()
    compiled = sorted(set(usual.stdout.split()) - set(from_wheels.stdout.split()))
    return f"an installer would compile {', '.join(compiled)}" if compiled else None


def _fault_of_lack(claim: Claim) -> str | None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    required = project["dependencies"] + project["optional-dependencies"]["semantic"]
    for name in claim.lacking:
        wanted = "\n".join(each for each in required if re.match(r"[\w-]+", each)[0] == name)
        alone = _resolve(claim, "-", "--no-deps", *_WHEELS_ONLY, given=wanted)
        if not alone.returncode:
            return f"{name} has a wheel now, or is no longer needed"
        if "No solution found" not in alone.stderr:
            return alone.stderr.strip()
    return None


def fault(claim: Claim) -> str | None:
    return _fault_of_lack(claim) if claim.lacking else _fault_of_wheels(claim)


def main() -> None:
    claimed = claims(PAGE.read_text(encoding="utf-8"))
    if not claimed:
        sys.exit(f"error: {PAGE} has no table of platforms")
    failures = 0
    for claim in claimed:
        what = f"{claim.platform} {claim.python} [{','.join(claim.extras)}]"
        if wrong := fault(claim):
            failures += 1
            print(f"WRONG  {what}: {wrong}", flush=True)
        else:
            said = f"lacks {', '.join(claim.lacking)}" if claim.lacking else "wheels alone"
            print(f"ok     {what}: {said}", flush=True)
    if failures:
        hint = "limit the version in pyproject.toml, or correct the table"
        sys.exit(f"error: {failures} of {len(claimed)} claims are wrong\nhint: {hint}")
    print(f"All {len(claimed)} claims hold.")


if __name__ == "__main__":
    main()
