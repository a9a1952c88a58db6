"""Speaks the protocol of Gitea's Actions runner, which is in no registry that the tests use.

So the runs, statuses and logs are the server's own, and a test says how each job ends.
"""

from datetime import UTC, datetime

from zero_hub.testing import wait_for

WORKFLOW = """\
name: CI
on:
  pull_request:
  push:
    branches: [main]
jobs:
  tests:
    runs-on: host
    steps:
      - run: make test
"""


class Runner:
    def __init__(self, repo, admin):
        self._http, self._headers, self._taken = repo.gitea.http, {}, []
        token = repo.api(admin, "POST", "/actions/runners/registration-token")["token"]
        me = self.call("Register", name="tests", token=token, labels=["host"])["runner"]
        self._headers = {"x-runner-uuid": me["uuid"], "x-runner-token": me["token"]}

    def job(self, sha):
        """Wait for that commit's job, and start it. Its status is `CI / tests (EVENT)`."""

        def find():
            if task := self.call("FetchTask").get("task"):
                self._taken.append(RunnerJob(self, task))
            return [job for job in self._taken if job.sha == sha]

        self._taken.remove(job := wait_for(find, 90)[0])
        return job

    def call(self, method, **sent):
        path = f"/api/actions/runner.v1.RunnerService/{method}"
        answer = self._http.post(path, json=sent, headers=self._headers)
        assert answer.is_success, answer.text
        return answer.json()


class RunnerJob:
    def __init__(self, runner, task):
        self._runner, self._id = runner, task["id"]
        self.sha = task["context"]["sha"]

    def finish(self, passed, output=""):
        """End it, with `output` as what its step printed, between the lines that a runner adds."""
        before = [
            f"tests(version:v0.2.13) received task {self._id} of job tests",
            "workflow prepared",
            "evaluating expression 'success()'",
            "expression 'success()' evaluated to 'true'",
        ]
        step, after = output.splitlines(), ["Cleaning up container for job tests"]
        if not passed:
            step += ["  ❌  Failure - Main make test", "exit status 2"]
        after += ["🏁  Job succeeded"] if passed else ["🏁  Job failed", "Job 'tests' failed"]
        now = datetime.now(UTC).isoformat()
        rows = [{"time": now, "content": line} for line in (*before, *step, *after)]
        self._runner.call("UpdateLog", taskId=self._id, index=0, rows=rows, noMore=True)
        result = "RESULT_SUCCESS" if passed else "RESULT_FAILURE"
        ended = {"result": result, "startedAt": now, "stoppedAt": now}
        steps = [{"id": 0, "logIndex": len(before), "logLength": len(step), **ended}]
        self._runner.call("UpdateTask", state={"id": self._id, "steps": steps, **ended})
