import asyncio
import subprocess
from types import SimpleNamespace

import pytest

from tests.support import tools
from tests.support.steps import Shell
from zero_hub.api.agents import Program
from zero_opencode.destructive_commands import reason

ASK = [
    "sudo make install",
    "make && FOO=1 /usr/bin/sudo -n true",
    "ls\n# it's time\nsudo true",
    "echo $(sudo id)",
    "bash -lc 'timeout 5 sudo true'",
    "bash -eo pipefail -c 'rm -rf ../other'",
    "/usr/bin/env sudo true",
    "rm -rf ../other",
    "rm -rf ~/notes",
    'rm -rf "$HOME"',
    "rm -rf $UNSET/",
    "D=/srv; rm -r $D/x",
    "cd .. && rm -r other",
    "rm link/file",
    "find /var -name x -delete",
    "git push --force origin trunk",
    "git push -uf origin HEAD:refs/heads/trunk",
    "git push origin +trunk",
    "git push origin :trunk",
    "git push --force-with-lease",
    "git -C . push --mirror",
]
RUN = [
    "echo sudo rm -rf /",
    "git commit -m 'Stop; sudo is not needed'",
    "cat > notes <<'EOF'\nsudo apt install x\nEOF",
    "rm -rf build ./dist/* 2>/dev/null",
    "rm -f a > /dev/null",
    "cd src && rm ../a",
    "D=build; rm -r $D/x",
    "rm link",
    "find / -name x",
    "git push origin trunk",
    "git push --force origin feature",
    "git push --follow-tags",
]


def test_which_commands_ask(tmp_path):
    (folder := tmp_path / "work").mkdir()
    (folder / "link").symlink_to(tmp_path)
    env = {"HOME": str(tmp_path), "PATH": tools.SEARCHED}
    default = "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk"
    for words in ("init -q -b trunk", default):
        subprocess.run(["git", *words.split()], cwd=folder, env=env, check=True)
    launch = SimpleNamespace(folder=folder, program=Program(("opencode",), env))
    assert [each for each in ASK + RUN if asyncio.run(reason(each, None, launch))] == ASK


@pytest.mark.slow
def test_at_auto_they_ask_once_and_the_server_leaves_the_usual_port_free(hub, model, talk):
    model.install(hub, "opencode")
    (outside := hub.root / "outside").write_text("kept")
    remove = Shell(f"rm {outside}")
    model.script(Shell("touch a b && rm a"), Shell("git push -f origin main"), remove, "Left")
    assert "default branch" in talk.begin().answer("--no")["body"]
    assert talk.answer("Keep it")["code"] == remove.command
    assert talk.result() == "Left"
    assert "Keep it" in model.request(4).new
    assert (talk.files(), outside.exists()) == (["b"], True)

    model.script(remove, "Removed")
    talk.send().answer("--yes")
    assert (talk.result(), outside.exists()) == ("Removed", False)
    sockets = talk.processes()[0].net_connections()
    (port,) = {each.laddr.port for each in sockets if each.status == "LISTEN"}
    assert port != 4096
