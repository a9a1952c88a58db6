from tests.support.ci_logs import EXIT, at, outputs, stamped, step
from zero_hub.api.forges import client

(GO,) = (each for each in outputs("tuning") if each.name == "go")


def listed(name, conclusion, start, end):
    return name, conclusion, *(f"{at(second):%Y-%m-%dT%H:%M:%SZ}" for second in (start, end))


def test_the_agent_gets_the_failed_steps_cause_from_anywhere_in_the_log(described, pr, pull):
    passes = [f"ok  \texample.com/app/part{n}\t0.003s" for n in range(20_000)]
    log = [
        step(0, "make audit", ["error: this one is allowed", EXIT]),
        step(10, "go test ./...", [*GO.lines, *passes, EXIT]),
        step(30, "make upload", ["error: no report", EXIT]),
        stamped(31, ["Post job cleanup.", *passes]),
    ]
    with pull.repo.world.lock:
        job = pull.check("tests", "failure", log=b"".join(log).decode())
        job.steps = [
            listed("Audit", "success", 0, 1),
            listed("Test", "failure", 10, 11),
            listed("Upload", "failure", 30, 30),
        ]
    text = pr.one()
    assert [line for line in GO.needed if line not in text] == []
    assert [line for line in ("is allowed", "no report", "app/part") if line in text] == []
    assert f"> The whole log: gh api repos/acme/app/actions/jobs/{job.id}/logs" in text


def test_a_log_is_read_though_its_jobs_steps_cannot_be(pr, pull, github):
    github.fail(r"/actions/jobs/\d+$")
    pull.check("tests", "failure", log=step(0, "make", ["the cause", EXIT]).decode())
    assert "the cause" in pr.one()


def test_a_download_that_stalls_gives_what_came(pr, pull, github, monkeypatch):
    monkeypatch.setattr(client, "LOG_SECONDS", 1)
    github.fail("/logs$", 200, b"FAILED test_it\n", headers={"content-length": "9999"})
    pull.check("tests", "failure")
    text = pr.one()
    assert "FAILED test_it" in text
    assert "Only the start of the log could be read" in text
