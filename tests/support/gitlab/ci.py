"""Pipelines, their jobs, and job logs as GitLab's runner writes them."""

from dataclasses import dataclass
from datetime import UTC, datetime

ACTIVE = ("created", "pending", "running")


@dataclass(eq=False)
class FakeJob:
    pipeline: "FakePipeline"
    id: int
    name: str
    status: str
    kind: str = "job"
    """`job`, `bridge` for one that triggers a pipeline, or `external` for a commit status."""
    log: str = ""
    allow_failure: bool = False
    failure_reason: str = "script_failure"
    description: str | None = None
    retried: bool = False
    downstream: "FakePipeline | None" = None

    def set(self, status, log=""):
        """A pipeline's `updated_at` moves only when its own status does."""
        before = self.pipeline.status
        self.status, self.log = status, log or self.log
        if self.pipeline.status != before:
            self.pipeline.updated = self.pipeline.project.lab.now()
        return self

    def retry(self, status="pending", log=""):
        """The new attempt has a new id, and lists leave out the old one."""
        self.retried = True
        return self.pipeline.job(self.name, status, log, allow_failure=self.allow_failure)

    @property
    def trace(self):
        now = self.pipeline.project.lab.now()
        stamp = f"{datetime.fromtimestamp(now, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"

        def section(name, title, *lines):
            yield "00O ", f"section_start:{int(now)}:{name}\r\x1b[0K"
            yield "00O+", f"\x1b[0K\x1b[36;1m{title}\x1b[0;m\x1b[0;m"
            yield from (("01O ", line) for line in lines)
            yield "00O ", f"section_end:{int(now)}:{name}\r\x1b[0K"

        failed = self.status == "failed"
        ending = "\x1b[31;1mERROR: Job failed: exit code 1" if failed else "Job succeeded"
        lines = [
            ("00O ", "\x1b[0KRunning with gitlab-runner 18.7.0 (4f2a9c1b)\x1b[0;m"),
            *section("prepare_executor", "Preparing the executor", "Pulling the image"),
            *section("get_sources", "Getting source from Git repository", "Fetching changes"),
            *section("step_script", 'Executing "step_script" stage', *self.log.splitlines()),
            *section("cleanup_file_variables", "Cleaning up project directory"),
            ("00O+", f"{ending}\x1b[0;m"),
        ]
        return "".join(f"{stamp} {tag}{text}\n" for tag, text in lines).encode()


class FakePipeline:
    def __init__(self, project, sha, ref, source="push", yaml_errors=None):
        self.project, self.sha, self.ref, self.source = project, sha, ref, source
        self.id, self.yaml_errors = next(project.lab.ids), yaml_errors
        self.created = self.updated = project.lab.now()
        self.attempts = []
        project.pipelines.append(self)

    def job(self, name, status="running", log="", **more):
        self.attempts.append(job := FakeJob(self, next(self.project.lab.ids), name, "", **more))
        return job.set(status, log)

    def trigger(self, name, status="success", project=None):
        """A child pipeline. Without `strategy: depend` its bridge passes as soon as it starts."""
        child = FakePipeline(project or self.project, self.sha, self.ref, "parent_pipeline")
        self.job(name, status, kind="bridge", downstream=child)
        return child

    def report(self, name, status, description=None):
        """Another service posts a commit status, which `/jobs` does not list."""
        for old in self.jobs:
            old.retried = old.name == name
        return self.job(name, status, kind="external", description=description)

    @property
    def jobs(self):
        return [each for each in self.attempts if not each.retried]

    @property
    def status(self):
        states = {job.status for job in self.jobs if not job.allow_failure}
        if self.yaml_errors:
            return "failed"
        if any(job.status in ACTIVE for job in self.jobs) and not (
            "manual" in states and "running" not in states
        ):
            return "running"
        worst = (each for each in ("failed", "canceled", "manual", "success") if each in states)
        return next(
            worst, "skipped" if self.jobs and states else "success" if self.jobs else "created"
        )
