"""Real repositories, with none of this machine's git settings."""

import subprocess

from tests.support import tools


def git(folder, *argv):
    env = {"PATH": tools.SEARCHED, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": "/dev/null"}
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = [tools.program("git"), *who, "-C", str(folder), *map(str, argv)]
    return subprocess.run(
        command, env=env, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(folder, name, text="text"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    git(folder, "add", name)
    git(folder, "commit", "-m", f"Add {name}")


def repository(folder):
    git(folder, "init", "--initial-branch", "trunk")
    commit(folder, "README")
    return folder
