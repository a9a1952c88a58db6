"""A hub with what its commands act on. Nothing here is timed."""

import itertools
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from zero_hub.testing import Daemon, wait_for


class Stage:
    """`task` lasts, and so does `worker`, its worker. `clear` removes what calls have made."""

    def __init__(self, hub: Daemon, task: str | None = None) -> None:
        self.hub = hub
        self._numbers = itertools.count()
        (hub.home / "plugins").mkdir(exist_ok=True)
        shutil.copy(Path(__file__).parents[1] / "_load.py", hub.home / "plugins/load.py")
        (hub.home / "loops").mkdir(exist_ok=True)
        (hub.home / "loops/review.md").write_text("Review the open pull requests.")
        hub.add_agent("quiet", "true")
        url = hub.data("hub", "listen", "--host=127.0.0.1", "--port=0")["url"]
        port = int(url.rpartition(":")[2])
        hub.configure(remote={"listen": True, "port": port, "roots": [str(hub.folder)]})
        hub.ok("workspaces", "add")
        hub.ok("pad", "write", "notes", "Some words")
        self.task = task or hub.ok("spawn", "Lead")
        self.worker = self.finished("--provider=timed", task=self.task)
        self.planner = self.finished("--provider=timed", "--permissions=plan", task=self.task)
        self.item = self.new_item()
        hub.ok("wait", self.task)
        hub.ok("pause", self.task)  # so that no turn competes with what is being timed
        self._lasting = set(self._task_ids())

    def name(self) -> str:
        return f"n{next(self._numbers)}"

    def finished(self, *options: str, **how: str) -> str:
        """A new task that has had a turn."""
        task = self.hub.ok("spawn", "Work", *options, **how)
        self.hub.ok("wait", task)
        return task

    def new_task(self, *first: str) -> str:
        """A new task with no lead, after `zero FIRST... TASK`."""
        task = self.hub.ok("spawn")
        if first:
            self.hub.ok(*first, task)
        return task

    def new_worker(self) -> str:
        """A paused one, so that nothing which it is sent starts a turn."""
        task = self.hub.ok("spawn", task=self.task)
        self.hub.ok("pause", task)
        return task

    def new_ask(self) -> str:
        return self.hub.ok("ask", "Which?", "--async", task=self.task)

    def ready_to_merge(self) -> str:
        """A new worker whose own pull request is ready."""
        task = self.hub.ok("spawn", f"pull:{self.name()}", "--provider=timed", task=self.task)
        self.hub.ok("unpause", task)  # it took its lead's pause
        wait_for(lambda: self.hub.data("show", task)["group"] == "ready")
        return task

    def new_item(self, *then: str) -> str:
        """A new Later item, after `zero later THEN... ITEM`."""
        item = self.hub.data("later", "save", "An idea", "--asked")["id"]
        if then:
            self.hub.ok("later", *then, item)
        return item

    def new_pad(self) -> str:
        self.hub.ok("pad", "write", name := self.name(), "Some words")
        return name

    def new_folder(self) -> Path:
        (folder := self.hub.folder / self.name()).mkdir()
        return folder

    def queued(self, key: str) -> dict[str, object]:
        """A worker with a queue, and under `key` its last message."""
        task = self.new_worker()
        last = [self.hub.data("queue", "add", task, "Words")["message"] for _ in range(2)][-1]
        return {"task": task, key: [last] if key == "ids" else last}

    def held_event(self) -> str:
        task = self.new_worker()
        target = f"stranger:{self.name()}"
        return self.next_event(task, lambda: self.hub.ok("follow", target, "--session", task))

    def next_event(self, task: str, cause: Callable[[], object]) -> str:
        def events() -> set[str]:
            return set(re.findall(r"\be_\d+", self.hub.ok("why", task, "--limit=1")))

        before = events()
        cause()
        return wait_for(lambda: events() - before).pop()

    def clear(self) -> None:
        """So that a new home stays small, and every round finds the same."""
        hub = self.hub
        for task in self._task_ids():
            if task not in self._lasting:
                hub.ok("delete", task, "--confirm")
        for ask in hub.data("list")["asks"]:
            hub.ok("withdraw", ask["id"])
        for item in hub.data("later", "list", "--all")["items"]:
            if item["id"] != self.item:
                hub.ok("later", "delete", item["id"])
        for archived in ([], ["--archived"]):
            for pad in hub.data("pad", "list", *archived)["pads"]:
                if pad["name"] != "notes":
                    hub.ok("pad", "delete", pad["name"])
        for workspace in hub.data("workspaces")["workspaces"][1:]:
            hub.ok("workspaces", "remove", workspace["id"])
        for kind, plural, end in [
            ("schedule", "schedules", "cancel"),
            ("watch", "watches", "stop"),
        ]:
            for each in hub.data(kind, "list")[plural]:
                hub.ok(kind, end, each["id"])
        hub.zero("unfollow", "--all", "--session", self.task)
        shutil.rmtree(hub.folder / ".zero", ignore_errors=True)

    def _task_ids(self) -> list[str]:
        return [row["id"] for row in self.hub.data("tasks", "--all")["tasks"]]
