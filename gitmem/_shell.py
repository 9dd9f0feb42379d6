"""The one reader of shell commands. It says what a line runs, and runs and expands nothing.

It sees through lists, pipes, subshells, substitutions, wrappers such as `sudo`, and `bash -c`.
The text of a here-document or of a quoted argument is never taken for a command.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from gitmem._arguments import SHELLS, TAKE_A_VALUE

_LONGEST_LINE = 100_000
_DEEPEST_SCRIPT = 4
_WRAPPERS = (
    "builtin", "command", "doas", "env", "exec", "nice", "nohup", "stdbuf", "sudo", "time",
    "timeout", "xargs",
)  # fmt: skip
"""Programs that run the command that follows their own options."""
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
_ONLY_ASCII = bytes(range(128)) + b"x" * 128
"""The grammar's scanner crashes the process on a high code point after `{`, so it sees none."""
_THE_PROJECT = r"--show-toplevel|PWD|\(pwd\)|PROJECT_DIR"
_ASSIGNMENT = r"[A-Za-z_]\w*="
_SIMPLE = ("command", "declaration_command", "unset_command")
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution")
GROUP, ASIDE, END = "(", "$(", ")"
"""In a `Line`. A group ends as its last command does, and an aside says nothing of its commands."""
_OPENS = dict.fromkeys(("subshell", "compound_statement"), GROUP) | dict.fromkeys(
    (
        "command_substitution", "process_substitution", "function_definition", "if_statement",
        "case_statement", "for_statement", "c_style_for_statement", "while_statement",
    ),
    ASIDE,
)  # fmt: skip
_SEQUENCES = (*_OPENS, "program", "do_group", "elif_clause", "else_clause", "case_item")
"""Their children run one after another, however each of them ends."""
_OPERATORS = ("&&", "||", "|", "|&", "&", "!")
_HAVE_OPERATORS = (*_SEQUENCES, "list", "pipeline", "negated_command", "heredoc_redirect")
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
    prefix: tuple[str, ...] = ()
    """The assignments and the wrappers that stand before its program."""
    is_astray: bool = False
    """Whether a `cd` has led where only the shell knows, as to `$SCRATCH`."""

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


class Line:
    """What an agent gives its shell tool, which may be a whole script."""

    def __init__(self, text: str) -> None:
        self.is_sound = len(text) <= _LONGEST_LINE
        """False if it is cut short or malformed. It then has the commands that can be read."""
        self.steps = list(self._of_script(text[:_LONGEST_LINE], _Shell(b"", ""), _DEEPEST_SCRIPT))
        """Its commands in the order written, with the operators and brackets between them."""
        self.commands = [each for each in self.steps if isinstance(each, Command)]

    def _of_script(self, script: str, outer: "_Shell", depth: int) -> Iterator[Command | str]:
        source = script.encode("utf-8", "replace")
        root = _parse(source)
        self.is_sound &= not root.has_error
        # A stack of its own, since a long `&&` list nests deeper than Python may recurse.
        stack: list[tuple[Node | str, _Shell, list[Node]]] = [(root, outer.inner(source), [])]
        while stack:
            node, shell, redirects = stack.pop()
            if isinstance(node, str):
                yield node
                continue
            if node.type in _OWN_SHELL:
                shell = shell.inner(shell.source)
            if node.type in _OPENS:
                yield _OPENS[node.type]
                stack.append((END, shell, []))
            if node.type in _SIMPLE or _only_redirects(node):
                yield from self._of_command(_command(node, shell, redirects), shell, depth)
            for child, its in reversed(_children(node, redirects)):
                stack.append((child, shell, its))

    def _of_command(self, command: Command, shell: "_Shell", depth: int) -> Iterator[Command | str]:
        if not (command.words and command.words[0]):
            return
        script = _script(command.words) if depth else None
        if script is None:
            yield command
            if command.program == "cd" and command.operands:
                shell.cd(command.operands[0])
            return
        around = (*command.prefix, *(word for word in command.words if word != script))
        yield GROUP
        for each in self._of_script(script, shell, depth - 1):
            if isinstance(each, Command):
                redirections = (*each.redirections, *command.redirections)
                yield each._replace(redirections=redirections, prefix=(*around, *each.prefix))
            else:
                yield each
        yield END


def commands(line: str) -> list[Command]:
    return Line(line).commands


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
    import shlex  # noqa: PLC0415 - no hook needs it

    if len(words) == 1:
        return words[0]
    script = _script(words) if words else None
    return shlex.join(words) if script is None else script


class _Shell:
    """What the commands of one shell, or of one subshell, share."""

    def __init__(self, source: bytes, folder: str) -> None:
        self.source = source
        self.folder = folder
        self.is_astray = False

    def inner(self, source: bytes) -> "_Shell":
        shell = _Shell(source, self.folder)
        shell.is_astray = self.is_astray
        return shell

    def cd(self, target: str) -> None:
        if "$" in target or "`" in target:
            self.is_astray = not re.search(_THE_PROJECT, target)
        elif target.startswith(("~", "/")):
            self.folder, self.is_astray = target, False
        else:
            self.folder = posixpath.join(self.folder, target)


def _only_redirects(node: Node) -> bool:
    """As in `> file`, which empties it."""
    return node.type == "redirected_statement" and not node.child_by_field_name("body")


def _children(node: Node, redirects: list[Node]) -> list[tuple[Node | str, list[Node]]]:
    """Each with the redirections that apply to it, and the operators between them."""
    found: list[tuple[Node | str, list[Node]]] = []
    for child in node.children:
        if child.is_named and child.type != "comment":
            if found and node.type in _SEQUENCES:
                found.append((";", []))
            found.append((child, _applying(child, node, redirects)))
        elif child.type in _OPERATORS and node.type in _HAVE_OPERATORS:
            found.append((child.type, []))
    return found


def _applying(child: Node, parent: Node, redirects: list[Node]) -> list[Node]:
    if parent.type == "redirected_statement":
        own = [each for each in parent.children if each.type in _REDIRECTS]
        return [] if child in own else own + redirects
    if parent.type in ("list", "pipeline"):
        # The grammar hangs on the whole what was written after the last command.
        return redirects if child.end_byte == parent.end_byte else []
    return [] if parent.type in _SIMPLE else redirects


def _command(node: Node, shell: _Shell, redirects: list[Node]) -> Command:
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
    whole = [_word(each, shell.source) for each in parts] or [":"]
    words = _unwrapped(whole)
    prefix = whole[: len(whole) - len(words)]
    return Command(tuple(words), tuple(redirections), shell.folder, tuple(prefix), shell.is_astray)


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
    valued = TAKE_A_VALUE.get(program, "").split()
    at = 1
    while at < len(words):
        if words[at] in valued:
            at += 1
        elif not words[at].startswith("-") and not re.match(_ASSIGNMENT, words[at]):
            yield at
        at += 1


def _script(words: Sequence[str]) -> str | None:
    """What a shell is given to run with `-c`, or `eval` as one word."""
    if words[0] == "eval" and len(words) == 2 and not words[1].startswith(("$", "`")):
        return words[1]
    if posixpath.basename(words[0]) not in SHELLS:
        return None
    valued = TAKE_A_VALUE["bash"].split()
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
