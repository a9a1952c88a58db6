import subprocess

from tests.support.tools import program


def test_bash_completes_commands_options_choices_and_ids(hub):
    task, ask = hub.spawn(), hub.ok("ask", "Which?", "--async")

    def tab(*words):
        script = (
            'eval "$(zero completion bash)"; COMP_WORDS=(zero "$@"); COMP_CWORD=$#; _zero; '
            'echo "${COMPREPLY[@]}"'
        )
        argv = ["bash", "-c", script, "-", *words]
        return subprocess.check_output(argv, env=hub.env, text=True).split()

    assert tab("spa") == ["spawn"]
    assert tab("hub", "st") == ["start", "stop", "status"]
    assert tab("spawn", "x", "--fol") == ["--follow"]
    assert tab("spawn", "--permissions", "au") == ["auto"]
    assert tab("send", "") == [task]
    assert tab("send", task, "") == []
    assert tab("answer", "") == [ask]
    assert tab("plugin", "uninstall", "") == ["recorder"]


def test_zsh_completes_with_no_start_up_files(hub):
    script = (
        'eval "$(zero completion zsh)"; compadd() { echo ${(P)2} }; '
        "words=(zero hub st); CURRENT=3; $_comps[zero]"
    )
    said = subprocess.check_output([program("zsh"), "-fc", script], env=hub.env, text=True)
    assert said.split() == ["start", "stop", "status"]


def test_fish_offers_files_only_where_nothing_else_fits(hub):
    (hub.folder / "start.py").touch()
    script = (
        "zero completion fish | source; "
        "complete -C 'zero hub sta'; echo /; complete -C 'zero plugin install sta'"
    )
    argv = [program("fish"), "--no-config", "-c", script]
    said = subprocess.check_output(argv, env=hub.env, cwd=hub.folder, text=True)
    assert said.split() == ["start", "status", "/", "start.py"]
