import pytest

from tests.plugins.gitlab.conftest import Follower, status


def test_a_failed_job_comes_with_its_cause_and_the_token_stays_away_from_the_storage(hub, lab, mr):
    lab.traces_elsewhere = True
    agent = Follower(hub, mr.url)
    job = mr.pipeline().job("tests", "failed", "$ pytest\nFAILED test_cache")
    told = agent.hears("Check tests failed", "FAILED test_cache")
    assert f"glab api projects/{mr.project.id}/jobs/{job.id}/trace" in told
    assert [text for text in ("01O", "section_", "Pulling", "\x1b") if text in told] == []
    job.retry("success")
    agent.hears("All checks passed", "Ready to merge")


def test_a_failure_is_traced_to_the_commit_that_it_started_from(hub, project, mr):
    project.pipeline().job("tests", "failed")
    project.commit()
    project.pipeline().job("tests", "success")
    mr.pipeline().job("tests", "failed")
    assert "also failed on main when" in status(hub, mr.url)


def test_a_red_pipeline_blocks_though_gitlab_calls_it_mergeable(hub, mr):
    pipeline = mr.pipeline()
    for number in range(120):
        pipeline.job(f"shard {number}", "failed" if number == 0 else "success")
    assert mr.merge_status == "mergeable"
    assert "1 check failed: shard 0" in status(hub, mr.url)


@pytest.mark.parametrize(
    ("state", "optional", "verdict"),
    [
        ("failed", True, "Ready to merge"),
        ("manual", True, "Ready to merge"),
        ("manual", False, "1 check held up: deploy"),
        ("canceled", False, "1 check cancelled: deploy"),
        ("waiting_for_resource", False, "1 check pending: deploy"),
    ],
)
def test_which_jobs_block(hub, mr, state, optional, verdict):
    pipeline = mr.pipeline()
    pipeline.job("tests", "success")
    pipeline.job("deploy", state, allow_failure=optional)
    assert verdict in status(hub, mr.url)


def test_a_child_pipeline_fails_behind_a_bridge_that_passed(hub, mr):
    agent = Follower(hub, mr.url)
    mr.pipeline().trigger("docs").job("build", "failed", "Error: no such page")
    agent.hears("Check docs / build failed", "no such page")


def test_bad_yaml_has_no_jobs_and_another_services_status_is_no_job(hub, mr):
    mr.pipeline(yaml_errors="jobs:test config contains unknown keys: scrpt")
    agent = Follower(hub, mr.url)
    assert "unknown keys: scrpt" in agent.first
    mr.pipeline().report("coverage", "failed", "Down by 3%")
    agent.hears("Check coverage failed", "Down by 3%")


def test_a_pipeline_whose_jobs_are_hidden_still_counts(hub, project):
    fork = project.fork("bob")
    fork.visibility, fork.members = "private", {"bob": 40}
    mr = project.merge_request(author="bob", source=fork)
    mr.pipeline().job("tests", "failed")
    assert "1 check failed: pipeline" in status(hub, mr.url)


@pytest.mark.parametrize("merged_result", [False, True])
def test_the_old_heads_pipeline_says_nothing_of_a_new_head(hub, mr, merged_result):
    mr.pipeline(merged_result=merged_result).job("tests", "success")
    assert "1 passed" in status(hub, mr.url)
    mr.push()
    hub.poll()
    assert "no check has reported yet" in status(hub, mr.url)


def test_a_branch_is_judged_by_its_push_and_not_by_a_schedule(hub, lab, project):
    agent = Follower(hub, f"{project.url}/-/commits/main?ref_type=heads")
    with lab.lock:
        project.commit()
        project.pipeline().job("tests", "failed", "Error: the parser broke")
        for _ in range(110):
            project.pipeline(source="schedule").job("nightly", "failed")
    assert "nightly" not in agent.hears("the parser broke")
    assert "404" in hub.fails("spawn", "Watch", "--follow", f"gitlab.com/{project.path}@mian")
