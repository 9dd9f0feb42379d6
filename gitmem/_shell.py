"""The one reader of shell commands. It says what a line runs, and runs and expands nothing.

It sees through lists, pipes, subshells, substitutions, wrappers such as `sudo`, and `bash -c`.
The text of a here-document or of a quoted argument is never taken for a command.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

_LONGEST_LINE = 100_000
_DEEPEST_SCRIPT = 4
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_WRAPPERS = (
    "builtin", "command", "doas", "env", "exec", "nice", "nohup", "stdbuf", "sudo", "time",
    "timeout", "xargs",
)  # fmt: skip
"""Programs that run the command that follows their own options."""
_TAKE_A_VALUE = {
    "bash": "-o +o -O --rcfile --init-file",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "git": "-C -c --git-dir --work-tree --namespace",
    "just": "-f -d --justfile --working-directory",
    "make": "-C -f -I -o -W --directory --file",
    "nice": "-n",
    "npm": "-w --workspace --prefix",
    "pnpm": "-C -F --dir --filter",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
    "xargs": "-a -d -E -I -L -n -P -s",
    "yarn": "--cwd",
}
"""By program, the options whose value is the next word."""
_LOOKERS = (
    "awk", "cat", "cd", "cut", "echo", "fd", "file", "find", "grep", "head", "ls", "nl", "printf",
    "pwd", "rg", "sed", "sleep", "sort", "stat", "tail", "test", "tr", "tree", "true", "uniq", "wc",
    "which",
)  # fmt: skip
_GIT_LOOKERS = ("blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status")
_CHANGING_WORD = {
    "awk": r"-i$|.*\bprintf?\b.*>|.*\bsystem\(",
    "fd": r"-[xX]$|--exec",
    "find": r"-delete|-exec|-ok|-fprint",
    "sed": r"-[A-Za-z]*i|--in-place",
    "sort": r"-[a-z]*o|--output",
}
"""What makes one of those change something after all."""
_CHANGE_EVERY_OPERAND = ("mv", "rm", "tee", "touch", "unlink")
_CHANGE_THE_LAST = ("cp", "install", "ln")
_ONLY_ASCII = bytes(range(128)) + b"x" * 128
"""The grammar's scanner crashes the process on a high code point after `{`, so it sees none."""
_ASSIGNMENT = r"[A-Za-z_]\w*="
_SIMPLE = ("command", "declaration_command", "unset_command")
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


class Redirection(NamedTuple):
    operator: str
    """Such as `>`, `>>`, `<` or `>&`, without the number of a descriptor."""
    target: str


class Command(NamedTuple):
    """A simple command. A variable or a substitution stands in its words as it was written."""

    words: tuple[str, ...]
    """Without quotes, from the program on: no assignments and no wrappers."""
    redirections: tuple[Redirection, ...] = ()
    folder: str = ""
    """Where earlier `cd` commands have led, from the folder in which the line starts."""

    @property
    def program(self) -> str:
        """Its name, without its folder."""
        return posixpath.basename(self.words[0])

    @property
    def operands(self) -> list[str]:
        """The words after the program that are not options, their values, or assignments."""
        return [self.words[at] for at in _operands(self.program, self.words)]

    @property
    def written(self) -> list[str]:
        """The files that its output is redirected to."""
        found = []
        for operator, target in self.redirections:
            is_descriptor = operator == ">&" and (target.isdigit() or target == "-")
            if ">" in operator and not is_descriptor and not target.startswith("/dev/"):
                found.append(target)
        return found

    @property
    def changed(self) -> list[str]:
        """The files and folders that it makes, changes or removes, where its program is known."""
        program, operands = self.program, self.operands
        if program == "git" and operands:
            program, *operands = operands
        if program in _CHANGE_EVERY_OPERAND:
            return self.written + operands
        if program in _CHANGE_THE_LAST and len(operands) > 1:
            return self.written + operands[-1:]
        return self.written

    @property
    def is_for_looking(self) -> bool:
        """Whether it is of the kind that agents run all day to look around."""
        if self.program != "git":
            return self.program in _LOOKERS
        operands = self.operands
        return operands == ["branch"] or any(each in _GIT_LOOKERS for each in operands[:1])

    @property
    def only_looks(self) -> bool:
        """The same, and nothing in it says that it writes."""
        if not self.is_for_looking or self.written:
            return False
        changing = _CHANGING_WORD.get(self.program)
        return not (changing and any(re.match(changing, word) for word in self.words[1:]))


def commands(line: str) -> list[Command]:
    """In the order written. Of a line that is cut short or malformed, those that can be read."""
    return list(_of_script(line[:_LONGEST_LINE], "", _DEEPEST_SCRIPT))


def only_looks(line: str) -> bool:
    """Whether a line runs something, and all that it runs only looks around."""
    found = commands(line)
    return bool(found) and all(each.only_looks for each in found)


def without_cd(line: str) -> str:
    """The rest of a line that begins with `cd FOLDER &&`, and any other line as it is."""
    start, separator, rest = line.partition(" && ")
    if separator and start.startswith("cd "):
        # If that `&&` is quoted or within brackets, what stands before it does not parse.
        root = _parse(start.encode("utf-8", "replace"))
        if not root.has_error and [each.type for each in root.children] == ["command"]:
            return rest
    return line


def line_of(words: Sequence[str]) -> str:
    """The line that a list of arguments stands for: a shell's script, or else the words, quoted."""
    if len(words) == 1:
        return words[0]
    script = _script(words) if words else None
    return shlex.join(words) if script is None else script


class _Shell:
    """What the commands of one shell, or of one subshell, share."""

    def __init__(self, source: bytes, folder: str) -> None:
        self.source = source
        self.folder = folder


def _of_script(script: str, folder: str, depth: int) -> Iterator[Command]:
    source = script.encode("utf-8", "replace")
    # A stack of its own, since a long `&&` list nests deeper than Python may recurse.
    stack: list[tuple[Node, _Shell, list[Node]]] = [(_parse(source), _Shell(source, folder), [])]
    while stack:
        node, shell, redirects = stack.pop()
        if node.type in _OWN_SHELL:
            shell = _Shell(shell.source, shell.folder)
        if node.type in _SIMPLE:
            yield from _of_command(node, shell, redirects, depth)
        for child, its in reversed(_children(node, redirects)):
            stack.append((child, shell, its))


def _children(node: Node, redirects: list[Node]) -> list[tuple[Node, list[Node]]]:
    """Each with the redirections that apply to it."""
    children = node.named_children
    if node.type == "redirected_statement":
        own = [each for each in children if each.type in _REDIRECTS]
        return [(each, [] if each in own else own + redirects) for each in children]
    if node.type in ("list", "pipeline"):
        # The grammar hangs on the whole what was written after the last command.
        return [(each, redirects if each == children[-1] else []) for each in children]
    if node.type in _SIMPLE:
        return [(each, []) for each in children]
    return [(each, redirects) for each in children]


def _of_command(node: Node, shell: _Shell, redirects: list[Node], depth: int) -> Iterator[Command]:
    parts = [each for each in node.children if each.type not in (*_REDIRECTS, "subshell")]
    own = [each for each in node.children if each.type in _REDIRECTS]
    redirections = []
    for redirect in _to_files(own + redirects):
        operator = next(each.type for each in redirect.children if not each.is_named)
        targets = redirect.children_by_field_name("destination")
        if targets:
            redirections.append(Redirection(operator, _word(targets[0], shell.source)))
        # The grammar takes the arguments that follow a redirection for more of its target.
        parts += targets[1:]
    words = _unwrapped([_word(each, shell.source) for each in parts])
    if not words or not words[0]:
        return
    script = _script(words) if depth else None
    if script is not None:
        for each in _of_script(script, shell.folder, depth - 1):
            yield each._replace(redirections=(*each.redirections, *redirections))
        return
    command = Command(tuple(words), tuple(redirections), shell.folder)
    yield command
    if command.program == "cd":
        for target in command.operands[:1]:
            shell.folder = _after_cd(shell.folder, target)


def _after_cd(folder: str, target: str) -> str:
    if "$" in target or "`" in target:
        return folder  # Only the shell knows where that leads.
    return target if target.startswith("~") else posixpath.join(folder, target)


def _to_files(redirects: list[Node]) -> Iterator[Node]:
    """The grammar puts those that follow `<<EOF` on its line inside the here-document."""
    for redirect in redirects:
        for each in (redirect, *redirect.children_by_field_name("redirect")):
            if each.type == "file_redirect":
                yield each


def _word(node: Node, source: bytes) -> str:
    """What the program is given, as far as that needs no expansion."""
    text = source[node.start_byte : node.end_byte].decode("utf-8", "replace")
    if node.type in ("command_name", "concatenation", "variable_assignment"):
        return "".join(_word(each, source) for each in node.children)
    if node.type == "word":
        return re.sub(r"\\(.)", r"\1", text)
    if node.type == "string":
        return re.sub(r'\\([$`"\\])', r"\1", text[1:].removesuffix('"'))
    if node.type in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    return text


def _unwrapped(words: list[str]) -> list[str]:
    """From the program that does the work. A wrapper with nothing to run is that program."""
    while words and re.match(_ASSIGNMENT, words[0]):
        words = words[1:]
    while words and posixpath.basename(words[0]) in _WRAPPERS:
        wrapper = posixpath.basename(words[0])
        starts = _operands(wrapper, words)
        if wrapper == "timeout":
            next(starts, None)  # The time allowed.
        start = next(starts, None)
        if start is None or (wrapper == "command" and words[1] in ("-v", "-V")):
            break
        words = words[start:]
    return words


def _operands(program: str, words: Sequence[str]) -> Iterator[int]:
    """Their positions."""
    valued = _TAKE_A_VALUE.get(program, "").split()
    at = 1
    while at < len(words):
        if words[at] in valued:
            at += 1
        elif not words[at].startswith("-") and not re.match(_ASSIGNMENT, words[at]):
            yield at
        at += 1


def _script(words: Sequence[str]) -> str | None:
    """What a shell is given to run with `-c`."""
    if posixpath.basename(words[0]) not in _SHELLS:
        return None
    valued = _TAKE_A_VALUE["bash"].split()
    has_c, is_value = False, False
    for word in words[1:]:
        is_cluster = re.fullmatch(r"-[A-Za-z]+", word) is not None
        if not (is_value or word.startswith(("-", "+"))):
            return word if has_c else None
        has_c = has_c or (is_cluster and "c" in word)
        is_value = word in valued or (is_cluster and word.endswith("o"))
    return None


def _parse(source: bytes) -> Node:
    # A parser cannot be shared between threads, and costs little to make.
    return Parser(_BASH).parse(source.translate(_ONLY_ASCII)).root_node


def _grammar() -> Language:
    """From the compiled module alone.

    Its package also loads `importlib.resources`, for queries that gitmem has no use for.
    An agent would wait a fifth longer before every command.
    """
    package = find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else None
    spec = PathFinder.find_spec("tree_sitter_bash._binding", folders)
    if spec is None:
        raise ModuleNotFoundError("tree-sitter-bash is not installed")
    return Language(module_from_spec(spec).language())


_BASH = _grammar()
