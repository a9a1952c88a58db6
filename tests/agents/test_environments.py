import json
import shutil
import stat
from pathlib import Path

import pytest

from tests.support.git import repository
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import secrets_in
from zero_hub.host.shell_environment import read_login_shell
from zero_hub.store.database import Store
from zero_hub.testing import wait_for

KEY = "sk-ant-made-up-0123456789"
PROJECT_B = {"DATABASE_URL": "postgres://b", "ANTHROPIC_API_KEY": KEY}


def env_of(hub, task, turn=1):
    return hub.agent.turn(task, turn).launch.program.env


def restart_with(hub, **variables):
    """The hub gets these, and later calls do not."""
    usual = dict(hub.env)
    hub.env = usual | variables
    hub.restart()
    hub.env = usual


def test_a_task_keeps_the_environment_of_the_shell_that_spawned_it(hub):
    restart_with(hub, DATABASE_URL="postgres://a", ONLY_A="1")
    shell = PROJECT_B | {"SLACK_TOKEN": "xoxb-made-up", "TMUX": "/s,1,0", "ODD": "\udcff"}
    task = hub.spawn(env=shell)
    hub.restart()
    hub.ok("send", task, "Again", env={"DATABASE_URL": "postgres://c"})
    for env in (env_of(hub, task), env_of(hub, task, 2)):
        assert (env["DATABASE_URL"], env["ODD"]) == ("postgres://b", "\udcff")
        assert not {"ONLY_A", "SLACK_TOKEN", "TMUX"} & env.keys()


def test_it_is_in_one_private_file_that_goes_with_the_task(hub):
    task = hub.spawn(env=PROJECT_B)
    hub.fails("spawn", "x", "--follow", "nothing at all", env=PROJECT_B)
    hub.fails("spawn", "x", "--worktree", "fresh", env=PROJECT_B)
    files = [path for path in hub.home.rglob("*") if path.is_file()]
    kept = hub.home / "env" / f"{task}.json"
    assert [path for path in files if KEY.encode() in path.read_bytes()] == [kept]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (kept.parent, kept)] == [0o700, 0o600]
    hub.ok("delete", task, "--confirm")
    assert not kept.exists()


def test_a_worker_has_its_leads_and_only_the_persons_resume_refreshes_them(hub):
    lead = hub.spawn(env=PROJECT_B)
    worker = hub.ok("spawn", task=lead, env={"DATABASE_URL": "the agent's own"})
    other = {"DATABASE_URL": "postgres://c"}
    hub.ok("resume", worker, task=lead, env=other)
    hub.ok("resume", worker, env=other | {"ZERO_AGENT": "outsider"})
    hub.ok("resume", worker, "--keep-env", env=other)
    hub.ok("send", worker, "One")
    assert env_of(hub, worker)["DATABASE_URL"] == "postgres://b"
    hub.ok("wait", worker)
    assert hub.data("resume", lead, env=other)["environmentChanged"]
    for task in (lead, worker):
        hub.ok("send", task, "Two")
        turn = wait_for(lambda task=task: [t for t in hub.agent.turns(task) if "Two" in t.text])
        assert turn[0].launch.program.env["DATABASE_URL"] == "postgres://c"


def test_zero_run_a_summary_and_the_provider_check_have_it_too(hub):
    tools = hub.root / "venv"
    tools.mkdir()
    (tools / "only-in-b").symlink_to("/bin/true")
    hub.configure(providers={"recorder": {"command": ["only-in-b"], "env": {"ADDED": "on top"}}})
    shell = PROJECT_B | {"PATH": f"{tools}:{hub.env['PATH']}", "ADDED": "below"}
    assert "not on the PATH" in hub.fails("spawn", "x")
    assert "not on the PATH" not in hub.zero("doctor", env=shell).stdout.split("recorder")[1][:80]
    task = hub.spawn(env=shell)
    line = 'echo "$DATABASE_URL $ADDED $ANTHROPIC_API_KEY"'
    running = hub.begin("run", line, "--why", "To see", task=task)
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    assert "postgres://b on top [token]" in running.result().stdout
    hub.ok("transcript", task, "--summary")
    assert env_of(hub, task, 2)["DATABASE_URL"] == "postgres://b"


def test_with_no_local_shell_it_is_the_login_shells(hub):
    Path(hub.env["HOME"], ".profile").write_text("export FROM_PROFILE=1 SLACK_TOKEN=xoxb-made-up\n")
    restart_with(hub, SHELL="/bin/sh", ONLY_A="1")
    task = hub.ok("spawn", "x", env={"ZERO_MCP": "1", "ONLY_HERE": "1"})
    by_plugin = hub.inside(lambda it: it[Plugins].all[0].context)
    other = hub._await(by_plugin.call("spawn", "y", "--cwd", str(hub.folder)))["id"]
    assert "FROM_PROFILE" in env_of(hub, other)
    names = {"FROM_PROFILE", "ONLY_A", "ONLY_HERE", "SLACK_TOKEN"}
    assert names & env_of(hub, task).keys() == {"FROM_PROFILE"}


def test_a_damaged_file_fails_the_turn_until_a_resume(hub):
    task = hub.ok("spawn")
    (hub.home / "env" / f"{task}.json").write_text("[")
    hub.restart()
    hub.ok("send", task, "Go")
    wait_for(lambda: "zero resume" in json.dumps(hub.row(task)))
    hub.ok("resume", task, env=PROJECT_B)
    assert env_of(hub, task)["DATABASE_URL"] == "postgres://b"


@pytest.mark.parametrize(
    ("ending", "has_path", "problem"),
    [
        ('[ -z "$TMUX" ] && exec false', True, ""),
        ('[ -z "$ZERO_READING_PROFILE" ] && exec false', True, ""),
        ("case $- in *i*) exec false;; esac", True, "as an interactive shell"),
        ("exec false", False, "/bin/sh ran no command as a login shell"),
    ],
)
def test_a_profile_that_ends_in_exec(hub, ending, has_path, problem):
    """With no terminal, tmux exits as `false` does."""
    Path(hub.env["HOME"], ".profile").write_text(f"export PATH=/mine:$PATH\n{ending}\n")
    env = read_login_shell(hub.env | {"SHELL": "/bin/sh"}).env or {}
    assert env.get("PATH", "").startswith("/mine:") == has_path
    assert "TMUX" not in env
    restart_with(hub, SHELL="/bin/sh")
    findings = hub.zero("--json", "doctor").stdout
    assert problem in findings
    assert ("login shell" in findings) == bool(problem)


def test_the_socket_that_a_profile_is_told_of_cannot_exist(hub):
    """A profile may run tmux all the same, which would replace a file at that path."""
    Path(hub.env["HOME"], ".profile").write_text('export SOCKET="${TMUX%%,*}"\n')
    socket = Path(read_login_shell(hub.env | {"SHELL": "/bin/sh"}).env["SOCKET"])
    with pytest.raises(NotADirectoryError):
        socket.stat()


def test_secrets_are_known_by_their_names():
    secret = "OPENAI_API_KEY AWS_SECRET_ACCESS_KEY PGPASSWORD npm_config__authToken SECRET_KEY_BASE"
    plain = (
        "KEYBOARD TOKENIZERS_PARALLELISM PASSWORD_STORE_DIR MAX_THINKING_TOKENS GIT_CONFIG_KEY_0"
    )
    env = {name: f"value of {name}" for name in f"{secret} {plain}".split()}
    env |= {"POSTGRES_PASSWORD": "postgres", "SSH_KEY": "/bin/sh", "URL": "db://me:in-the-url@h/x"}
    assert secrets_in(env) == [*(f"value of {name}" for name in secret.split()), "in-the-url"]


def test_every_secret_that_an_agent_is_handed_is_blanked_and_refused(hub):
    hubs, settings = "the-hubs-own-secret", "from-the-settings"
    hub.configure(providers={"recorder": {"env": {"MODEL_TOKEN": settings}}})
    task = hub.spawn(env=PROJECT_B)
    hub.ok("remind", "1", "Tick", task=task)
    hub.advance(61)
    hub.agent.turn(task, 2)
    restart_with(hub, DB_PASSWORD=hubs)
    for secret in (KEY, hubs, settings):
        assert "token" in hub.fails("reply", "e_1", f"It is {secret}", task=task)
        hub.ok("note", f"It is {secret}", task=task)
        assert "It is [token]" in hub.ok("show", task)


def test_commits_reach_the_disk_on_macos(hub):
    assert hub.inside(lambda it: it[Store].execute("PRAGMA fullfsync").fetchone()[0]) == 1


def test_a_crash_during_a_spawn_leaves_no_keys_behind(daemon):
    crash = daemon.root / "git"
    real = shutil.which("git")
    crash.write_text(
        f'#!/bin/sh\ncase "$*" in *"worktree add"*) kill -9 $PPID;; *) exec {real} "$@";; esac\n'
    )
    crash.chmod(0o755)
    daemon.env["PATH"] = f"{daemon.root}:{daemon.env['PATH']}"
    daemon.add_agent("quick", "echo ok")
    repository(daemon.folder)
    task = daemon.ok("spawn", env=PROJECT_B)
    daemon.fails("spawn", "--worktree", "fresh", env=PROJECT_B)
    folder = daemon.home / "env"
    assert len(list(folder.iterdir())) == 2
    daemon.ok("hub", "start")
    assert [file.name for file in folder.iterdir()] == [f"{task}.json"]
