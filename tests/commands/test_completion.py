import subprocess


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
