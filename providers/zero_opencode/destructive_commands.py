"""Finds the plainly destructive commands, which ask even at `auto`.

It guards against a model's mistakes. It is no sandbox: a script can still do any of this.
"""

import itertools
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from zero_hub.api.agents import Launch, Program, output_of

_AS_ROOT = {"sudo", "doas", "su", "pkexec"}
_REMOVERS = {"rm", "rmdir", "unlink", "shred"}
_SHELLS = {"sh", "bash", "zsh", "dash"}
_WRAPPERS = {"env", "command", "exec", "nohup", "time", "nice", "timeout", "xargs", "eval"}
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
_BEFORE_THE_PROGRAM = re.compile(r"\w+=.*|-.*|[\d.]+[smh]?", re.DOTALL)
_GIVES_A_SCRIPT = re.compile(r"-[a-z]*c[a-z]*")
_HERE_DOCUMENT = re.compile(r"""(<<-?\s*['"]?(\w+)['"]?[^\n]*\n).*?^\s*\2$""", re.DOTALL | re.M)
_QUOTED_OR_COMMENT = re.compile(r"""('[^']*'|"(?:\\.|[^"\\])*"|\\.)|(?<!\S)#[^\n]*""", re.DOTALL)
_SEPARATORS = ";&|()`\n"
_FORCES = re.compile(r"--force(-with-lease.*)?|--mirror|--delete|-[a-z]*[fd][a-z]*")


async def reason(command: str, workdir: str | None, launch: Launch) -> str:
    """Why a command needs the person. Empty if it does not."""
    env = {**launch.program.env, "PWD": str(launch.folder / (workdir or ""))}
    for program, *words in _commands(command):
        name = os.path.basename(program)
        if name in _AS_ROOT:
            return "It runs as another user."
        if name == "export":
            env.update(_assignments(words, env))
        elif name in ("cd", "pushd"):
            env["PWD"] = _path(words[-1] if words else "~", env)
        elif any(_is_outside(_path(w, env), launch) for w in _removed(name, words)):
            return "It removes something that may be outside the task's folder."
        elif name == "git" and "push" in words and await _rewrites_default(words, env):
            return "It overwrites or deletes the default branch."
    return ""


def _commands(text: str) -> Iterator[list[str]]:
    """The simple commands in a shell's text, each from its program on."""
    text = _HERE_DOCUMENT.sub(r"\1", text).replace("\\\n", " ")
    lexer = shlex.shlex(_QUOTED_OR_COMMENT.sub(r"\1", text), None, True, _SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # a quote that we cannot match
        tokens = re.findall(rf"[{_SEPARATORS}]|[^\s{_SEPARATORS}]+", text)
    for separates, group in itertools.groupby(tokens, lambda t: t and not t.strip(_SEPARATORS)):
        given = [] if separates else list(group)
        words = list(itertools.dropwhile(_comes_before_the_program, given))
        if not words:
            if given:
                yield ["export", *given]
        elif os.path.basename(words[0]) in _SHELLS:
            for option, script in itertools.pairwise(words):
                if _GIVES_A_SCRIPT.fullmatch(option):
                    yield from _commands(script)
        else:
            yield words


def _comes_before_the_program(word: str) -> bool:
    wraps = os.path.basename(word) in _WRAPPERS
    return wraps or word in _KEYWORDS or bool(_BEFORE_THE_PROGRAM.fullmatch(word))


def _assignments(words: list[str], env: dict[str, str]) -> dict[str, str]:
    pairs = (word.partition("=") for word in words)
    return {name: _expanded(value, env) for name, equals, value in pairs if equals}


def _removed(name: str, words: list[str]) -> list[str]:
    if name == "find" and not {"-delete", *_REMOVERS}.isdisjoint(words):
        return list(itertools.takewhile(lambda word: word[:1] not in "-!", words)) or ["."]
    paths = itertools.takewhile(lambda word: not re.match(r"\d?[<>]", word), words)
    return [word for word in paths if not word.startswith("-")] if name in _REMOVERS else []


def _expanded(word: str, env: dict[str, str]) -> str:
    word = re.sub(r"^~(?=/|$)", "$HOME", word)
    return re.sub(r"\$\{?(\w+)\}?", lambda found: env.get(found[1], ""), word)


def _path(word: str, env: dict[str, str]) -> str:
    return os.path.join(env["PWD"], _expanded(word, env))


def _is_outside(path: str, launch: Launch) -> bool:
    # Removing a link leaves what it leads to, so the last part is not followed.
    parent, name = os.path.split(path)
    real = Path(os.path.normpath(os.path.join(os.path.realpath(parent), name)))
    return not real.is_relative_to(launch.folder.resolve())


async def _rewrites_default(words: list[str], env: dict[str, str]) -> bool:
    before, after = words[: words.index("push")], words[words.index("push") + 1 :]
    named = [word for word in after if not word.startswith("-")]
    forced = any(map(_FORCES.fullmatch, after))
    targets = [ref for ref in named[1:] or ["HEAD"] if forced or ref.startswith(("+", ":"))]
    if not targets:
        return False
    if "--mirror" in after or "--all" in after:
        return True
    folder = _path(before[before.index("-C") + 1] if "-C" in before[:-1] else ".", env)
    git = Program(("git", "-C", folder), env)

    async def branch(ref: str) -> str:
        return await output_of(git, "symbolic-ref", "--quiet", "--short", ref, check=False)

    remote = named[0] if named else "origin"
    default = (await branch(f"refs/remotes/{remote}/HEAD")).removeprefix(f"{remote}/")
    names = {_expanded(ref, env).lstrip("+").rpartition(":")[2] for ref in targets}
    if names & {"HEAD", "@", "$", ""}:  # the last two are left of what the shell would work out
        names.add(await branch("HEAD"))
    defaults = {default} if default else {"main", "master"}
    return any(name.removeprefix("refs/heads/") in defaults for name in names)
