import os
import pty
import signal
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from zero_hub.daemon.calls.channel import BadFrame, parse_call
from zero_hub.relay import wire
from zero_hub.testing import wait_for


def test_the_usual_path_imports_next_to_nothing(hub):
    script = (
        "import sys; before = set(sys.modules); sys.argv[1:] = ['tasks']\n"
        "from zero_hub.client import main\n"
        "import os\n"
        "os._exit = lambda _: print(*(m for m in set(sys.modules) - before if 'zero_' not in m))\n"
        "main()"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], env=hub.env, capture_output=True, text=True, check=True
    )
    assert ran.stdout.splitlines()[-1] == "_socket"


def test_standard_input_and_relative_paths_are_the_callers(hub):
    (hub.folder / "sub").mkdir()
    with hub.popen("spawn", "--brief", "-", "--cwd", "sub") as spawn:
        task = spawn.communicate("From a pipe é\n")[0].strip()
    turn = hub.agent.turn(task, 1)
    assert (turn.text, turn.launch.folder) == ("From a pipe é", hub.folder / "sub")


def test_input_that_is_not_asked_for_is_left_alone(hub):
    line = "printf 'a\\nb\\n' | while read word; do zero tasks >/dev/null; echo $word; done"
    assert subprocess.check_output(["sh", "-c", line], env=hub.env, text=True) == "a\nb\n"


def test_ctrl_c_ends_the_command_and_its_work(hub):
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    task = hub.spawn("x", "--permissions", "accept-edits")
    with hub.popen("spawn", "x", "--cwd", "/", env={"ZERO_TASK": task}, preexec_fn=restore) as call:
        hub.next_ask()
        call.send_signal(signal.SIGINT)
        assert (call.communicate(), call.returncode) == (("", ""), -signal.SIGINT)
    wait_for(lambda: hub.data("list")["asks"] == [])


def test_a_closed_pipe_ends_it_quietly(hub):
    read, write = os.pipe()
    os.close(read)
    with hub.popen("help", stdout=write) as call:
        os.close(write)
        assert (call.communicate()[1], call.returncode) == ("", -signal.SIGPIPE)


def test_colour_is_for_terminals_that_want_it(hub):
    def error(**env):
        ours, theirs = pty.openpty()
        with hub.popen("nope", stderr=theirs, env=env):
            os.close(theirs)
            with open(ours, "rb", buffering=0) as terminal:
                return terminal.read(999)

    assert error().startswith(b"\x1b[1;31mzero:")
    assert error(NO_COLOR="1").startswith(b"zero:")
    assert hub.fails("nope").startswith("zero:")


def test_a_deleted_folder_matters_only_where_one_is_needed(hub):
    line = "mkdir gone; cd gone; zero workspaces add; rmdir ../gone; zero workspaces remove gone"
    line += " && zero tasks && zero spawn x"
    ran = subprocess.run(
        ["sh", "-c", line], env=hub.env, cwd=hub.folder, capture_output=True, text=True, check=False
    )
    assert "Removed the workspace gone" in ran.stdout
    assert "No tasks" in ran.stdout
    assert "current folder no longer exists" in ran.stderr


words = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))


@given(st.lists(words), words)
def test_a_call_survives_the_wire(argv, value):
    payload = wire.pack([wire.PROTOCOL, "1", "py", "", "/", str(len(argv)), *argv, f"A={value}"])
    call = parse_call(payload, None)
    assert (call.argv, call.env) == (argv, {"A": value})


@given(st.binary().map(lambda tail: b"zero/1\0\0\0\0\0" + tail) | st.binary())
def test_any_bytes_are_a_call_or_a_bad_frame(payload):
    try:
        call = parse_call(payload, None)
    except BadFrame:
        return
    assert "".join(call.argv).encode().count(b"\0") == 0


def test_a_remote_call_loads_no_socks_library_and_leaves_it_importable():
    program = (
        "import sys, zero_hub.relay.wss; print('python_socks' in sys.modules); import python_socks"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
