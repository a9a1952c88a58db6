from zero_hub.testing import wait_for


def use(hub, script):
    hub.configure(
        default_provider="bot", providers={"bot": {"type": "exec", "command": ["sh", "-c", script]}}
    )


def test_a_turn_is_one_process(hub, talk):
    use(hub, 'cat; pwd; head -1 "$ZERO_INSTRUCTIONS"; zero note here >/dev/null')
    assert talk.begin().result() == f"Remember the word quince\n{hub.folder}\n# Zero"
    row = hub.row(talk.task)
    assert (row["note"], row["permission"]) == ("here", "unrestricted")
    assert "cannot enforce `auto`" in hub.fails("spawn", "Hi", "--permissions", "auto")


def test_a_failure_keeps_the_message(hub, talk):
    use(hub, "echo 'no config' >&2; exit 3")
    row = talk.begin().rest()
    assert row["detail"].startswith("The program exited with code 3: no config")
    assert row["queued"] == 1


def test_an_interrupt_ends_its_children(hub, talk):
    use(hub, "sleep 602 & wait")
    talk.begin()
    wait_for(lambda: talk.runs("sleep", "602"))
    hub.ok("interrupt", talk.task)
    assert talk.processes() == []
    assert talk.entries("notice") == ["Interrupted."]


def test_it_gets_a_long_text_whole(hub, talk):
    use(hub, "wc -c")
    talk.task = hub.ok("spawn", "x" * 150_000)
    assert talk.result() == "150001"
