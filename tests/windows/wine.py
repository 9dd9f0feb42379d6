"""`python3 dev.py wine`: installs Windows Python into .venv/wine, and runs the story under Wine.

Further arguments name scenes of the story. Wine gets a scratch HOME and an empty environment.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = Path(sys.prefix, "wine")
_BASE = FOLDER / "python"
_VENV = FOLDER / "venv"
_STAMP = FOLDER / "installed-from"
_VERSION = "3.11"
"""Later versions make calls that Debian's Wine 8 lacks."""
_COMPILER = "x86_64-w64-mingw32-gcc"
_APT_PACKAGES = {
    # The preloader reserves the addresses that a Windows process needs in order to start.
    "wine": ["wine", "wine64", "wine64-preloader"],
    _COMPILER: ["gcc-mingw-w64-x86-64-win32"],
}
_RANDOM_BYTES = """
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
    return SystemFunction036(data, size);
}
"""
"""Wheels that are built from Rust need this function, which Wine 8 lacks."""
_ENVIRONMENT = {
    "PATH": os.environ.get("PATH", os.defpath),
    "HOME": str(FOLDER / "home"),
    "LANG": "C.UTF-8",
    "WINEPREFIX": str(FOLDER / "prefix"),
    "WINEDEBUG": "-all",
    # Wine would offer to download the first two, and the third edits the desktop's menus.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
}


def _step(*command: object, env: dict[str, str] | None = None, given: str = "") -> None:
    words = [str(each) for each in command]
    done = subprocess.run(words, input=given.encode(), env=env, capture_output=True)
    if done.returncode:
        said = done.stderr.decode("utf-8", "replace")[-1000:]
        sys.exit(f"error: `{' '.join(words)}` failed:\n{said}")


def _on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def _install_programs() -> None:
    missing = [
        package
        for program, packages in _APT_PACKAGES.items()
        if not shutil.which(program)
        for package in packages
    ]
    if not missing:
        return
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if os.geteuid():
        apt = ["sudo", "-n", *apt]
    for arguments in (["update"], ["install", "--no-install-recommends", *missing]):
        if not shutil.which(apt[0]) or subprocess.call(apt + arguments, stdout=subprocess.DEVNULL):
            sys.exit(f"error: apt could not be used\nhint: install {', '.join(missing)} yourself")


def _install_python() -> None:
    if not (micromamba := shutil.which("micromamba")):
        sys.exit("error: micromamba is not on the PATH\nhint: it installs Python for Windows")
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "home").mkdir(parents=True)
    wanted = ("--platform", "win-64", "-c", "conda-forge", f"python={_VERSION}")
    _step(micromamba, "create", "-qy", "-p", _BASE, *wanted)
    # Under Wine this folder, which holds only pip, could be taken for `Lib`.
    shutil.rmtree(_BASE / "lib", ignore_errors=True)
    _step("wine", "winecfg", "-v", "win10", env=_ENVIRONMENT)
    library = FOLDER / "prefix/drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        _step(_COMPILER, "-shared", "-o", library, "-xc", "-", "-ladvapi32", given=_RANDOM_BYTES)
    # As under pipx or uv, the `python.exe` of a venv is a launcher that starts the real one.
    venv = ("-m", "venv", "--without-pip", _on_windows(_VENV))
    _step("wine", _BASE / "python.exe", *venv, env=_ENVIRONMENT)
    packages = _VENV / "Lib" / "site-packages"
    _step(
        *(sys.executable, "-m", "uv", "pip", "install", "--only-binary", ":all:"),
        *("--python-platform", "x86_64-pc-windows-msvc", "--python-version", _VERSION),
        *("--target", packages, "-r", ROOT / "pyproject.toml", "-c", ROOT / "requirements.lock"),
    )
    (packages / "gitmem.pth").write_text(_on_windows(ROOT))


def install() -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        hint = "on Windows itself, run `python -m tests.windows.story` in .venv"
        sys.exit(f"error: Wine is set up only on Linux on x86-64\nhint: {hint}")
    _install_programs()
    inputs = (ROOT / "requirements.lock").read_bytes() + Path(__file__).read_bytes() + bytes(ROOT)
    wanted = hashlib.sha256(inputs).hexdigest()
    if not _STAMP.exists() or _STAMP.read_text() != wanted:
        print(f"Installing Python {_VERSION} for Windows into {FOLDER} ...", file=sys.stderr)
        _install_python()
        _STAMP.write_text(wanted)


def run(*arguments: str) -> int:
    """Run Windows Python, and pass on what it prints."""
    command = ["wine", _VENV / "Scripts" / "python.exe", "-u", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # Under Wine, Python cannot start if one of its streams is a file.
    with subprocess.Popen(command, cwd=ROOT, env=_ENVIRONMENT, **pipes) as process:
        process.stdin.close()
        for line in process.stdout:
            print(line.decode("utf-8", "replace").rstrip(), flush=True)
    return process.returncode


if __name__ == "__main__":
    install()
    sys.exit(run("-m", "tests.windows.story", *sys.argv[1:]))
