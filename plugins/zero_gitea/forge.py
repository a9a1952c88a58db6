"""Reads from Gitea, and writes to it."""

import asyncio
import contextlib
import time
from collections.abc import Mapping, Sequence
from urllib.parse import quote, urlsplit

import msgspec

from zero_gitea import models, snapshots
from zero_gitea.dialect import DIALECT, LINKS
from zero_gitea.search import GiteaSearch
from zero_gitea.snapshots import GiteaSnapshot
from zero_hub.api import MergeResult, TryLater, WebhookRequest, forges, one_line
from zero_hub.api.forges import ApiRefusal, CheckSnapshot, ForgeClient, ItemTarget, merge_refusal

_BRIEF = "stat=false&files=false&verification=false"
_MENDABLE = ("behind", "conflict", "requested changes", "status checks", "work in progress", "sign")
"""Gitea's refusals have no codes, so these words tell those that work on the branch would end."""


class GiteaClient(ForgeClient):
    page_option = "limit"
    page_size = 50


class GiteaForge(forges.Forge[GiteaSnapshot]):
    title = "Gitea"
    links = LINKS
    dialect = DIALECT
    client = GiteaClient
    conflict_seconds = 20

    def __init__(self, api: ForgeClient) -> None:
        super().__init__(api)
        self._search = GiteaSearch(api)

    async def item(self, target: ItemTarget) -> GiteaSnapshot:
        """Pull requests and issues share their numbers, and a link may give the wrong kind."""
        root, number = f"/repos/{target.repo}", target.number
        try:
            pull = await self.api.get(f"{root}/pulls/{number}", models.GiteaPull)
        except ApiRefusal as refusal:
            if refusal.status not in (403, 404):
                raise
            issue = await self.api.get(f"{root}/issues/{number}", models.GiteaIssue)
            if issue.pull_request:
                raise
            return snapshots.item_snapshot(issue, issue.repository)
        reviews = await self.api.get_all(f"{root}/pulls/{number}/reviews", models.GiteaReview)
        found = snapshots.pull_snapshot(pull, reviews, signed_in=bool(self.api.token))
        if found.pull and found.pull.fork and found.state == "open":
            # Gitea names a fork's new head before it has copied the commit to this repository.
            with forges.if_visible():
                for copied in await self.commits(target.repo, found.pull.head_ref, 1):
                    return msgspec.structs.replace(found, head=copied.sha)
        return found

    async def conversation(self, item: GiteaSnapshot) -> forges.ForgeConversation:
        reviews = snapshots.submitted(item.reviews)
        plain = await self.api.get(_path(item, "issues", "comments"), list[models.GiteaComment])
        lists = await asyncio.gather(*(self._inline(item, each) for each in reviews))
        inline, threads = snapshots.diff_threads(
            [(c, review.commit_id) for review, on in zip(reviews, lists, strict=True) for c in on],
            (item.author.lower(), await self.api.viewer()),
        )
        # A reviewer's next verdict also marks the last as dismissed, which is no news.
        latest = {each.login: each for each in reviews if each.state != "COMMENT"}
        dismissed = {each.id for each in latest.values() if each.dismissed}
        events = await self._timeline(item) if dismissed else []
        why = {e.review_id: (e.login, e.body) for e in events if e.type == "dismiss_review"}
        said = [
            snapshots.review_comment(each, "DISMISSED" if each.id in {*dismissed, *why} else "")
            for each in reviews
        ]
        said += [*map(snapshots.plain_comment, plain), *inline]
        # All three kinds take their anchors from one counter, and a review's follows its comments'.
        said.sort(key=lambda each: int(each.anchor.rpartition("-")[2]))
        return forges.ForgeConversation(said, threads, why)

    async def checks(self, repo: str, commit: str) -> list[CheckSnapshot]:
        """The combined `state` covers only one page, so every status is read."""
        path = f"/repos/{repo}/commits/{commit}/status"
        statuses = await self.api.get_all(path, models.GiteaStatus, field="statuses")
        return [snapshots.check_snapshot(each, commit, self.api.web_url) for each in statuses]

    async def job_log(self, repo: str, check: CheckSnapshot) -> str:
        """A job's link does not have its id, and only an admin may list runs.

        Anyone else gets the download that its page has, which is open if the repository is public.
        """
        if not (check.ref and check.url.lower().startswith(f"{self.api.web_url}/{repo}/")):
            return ""
        if job := await self._job(repo, check):
            failed = (each for each in job.steps or () if each.conclusion == "failure")
            steps = (forges.FailedStep(s.name, s.started_at, s.completed_at) for s in failed)
            path = f"/repos/{repo}/actions/jobs/{job.id}/logs"
            whole = await self._way_to_log(repo, check, path)
            return await self.api.read_log(path, whole, next(steps, None))
        url = f"{check.url}/logs"
        return await self.api.read_log(url, f"curl {url}") or (
            f"{check.summary}\nIts log could not be read. In a private repository, Gitea gives it "
            "only to an admin's token."
        )

    async def merge_facts(
        self,
        item: GiteaSnapshot,
        conversation: forges.ForgeConversation,
        checks: Sequence[CheckSnapshot],
    ) -> forges.MergeSnapshot:
        root, rules = f"/repos/{item.repo}", models.GiteaProtection()
        branch = await self.api.get(f"{root}/branches/{quote(item.base)}", models.GiteaBranch)
        if name := branch.effective_branch_protection_name:
            path = f"{root}/branch_protections/{quote(name, safe='')}"
            rules = await self.api.get_or(path, models.GiteaProtection, rules)
        return snapshots.merge_snapshot(item, checks, branch, rules)

    async def compare(self, repo: str, before: str, after: str) -> forges.PushSnapshot:
        path = f"/repos/{repo}/compare/{before}...{after}?{_BRIEF}"
        found = (await self.api.get(path, models.GiteaComparison)).commits or []
        forced = all(parent.sha != before for each in found for parent in each.parents or ())
        commits = found[::-1] if found and found[0].sha == after else found
        return forges.PushSnapshot(
            forced, len(found), tuple(map(snapshots.commit_snapshot, commits))
        )

    async def commits(self, repo: str, ref: str, count: int) -> list[forges.CommitSnapshot]:
        path = f"/repos/{repo}/commits?sha={quote(ref)}&limit={count}&{_BRIEF}"
        return list(
            map(snapshots.commit_snapshot, await self.api.get(path, list[models.GiteaCommit]))
        )

    async def changes(self, repo: str, since: float) -> list[forges.ItemChange]:
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(since))
        path = f"/repos/{repo}/issues?state=all&since={moment}"
        return [
            forges.ItemChange(
                each.node, each.updated_at.timestamp(), f"{each.comments} {each.state}"
            )
            for each in await self.api.get_all(path, models.GiteaIssue, forges.MOST_MATCHES)
        ]

    async def branch_pulls(self, repo: str, head_repo: str, branch: str) -> list[forges.BranchPull]:
        """Gitea cannot list by head, so it is the latest page, and failing that the open ones."""
        path, size = f"/repos/{repo}/pulls?sort=recentupdate&state=", self.api.page_size
        pulls = await self.api.get(f"{path}all&limit={size}", list[models.GiteaPull])
        if len(pulls) == size and all(each.head.label != branch for each in pulls):
            pulls = await self.api.get_all(f"{path}open", models.GiteaPull, forges.MOST_MATCHES)
        return [
            forges.BranchPull(each.number, each.state == "open", each.created_at.timestamp())
            for each in pulls
            if each.head.label == branch
            if each.head.repo and each.head.repo.full_name.lower() == head_repo
        ]

    async def is_private(self, repo: str) -> bool:
        return bool((await self.api.get(f"/repos/{repo}", models.GiteaRepository)).private)

    async def is_member(self, repo: str, login: str) -> bool:
        """Whether they can write. Only an admin may ask that outright."""
        root, user, owner = f"/repos/{repo}", quote(login, safe=""), repo.partition("/")[0]
        if login in ("gitea-actions", "forgejo-actions"):  # Each forge reserves only its own.
            return not await self._exists(f"/users/{user}")
        path = f"{root}/collaborators/{user}/permission"
        if role := await self.api.get_or(path, dict[str, object], {}):
            return role.get("permission") in ("write", "admin", "owner")
        assignees = await self.api.get(f"{root}/assignees", list[models.GiteaUser])
        if all(each.login != login for each in assignees):
            return False
        # That lists the writers, and in an organisation also the teams that may only read.
        if login.lower() == owner or await self._exists(f"{root}/collaborators/{user}"):
            return True
        teams = await self.api.get(f"{root}/teams", list[models.GiteaTeam])
        writing = [each.id for each in teams if each.may_write]
        if len(writing) == len(teams):
            return True
        for team in writing:  # Only a team's members and the owners may see who is in it.
            if await self._exists(f"/teams/{team}/members/{user}"):
                return True
        rights = await self.api.get(f"/users/{user}/orgs/{owner}/permissions", dict[str, bool])
        return rights.get("is_admin", False)

    async def search(self, target: forges.SearchTarget) -> list[forges.SearchMatch]:
        return [
            forges.SearchMatch(
                each.node,
                ItemTarget(target.host, each.repository.full_name.lower(), each.number),
                f"{each.updated_at} {each.comments}",
            )
            for each in await self._search.matches(target)
        ]

    async def history(self, item: GiteaSnapshot) -> forges.ItemHistory:
        return snapshots.item_history(item, await self._timeline(item))

    async def labels(self, repo: str) -> list[str]:
        return [each.name for each in await self._search.labels(repo)]

    async def search_of_link(self, path: str, query: Mapping[str, list[str]]) -> str | None:
        return await self._search.of_link(path, query)

    async def post(self, item: GiteaSnapshot, text: str, root: int) -> forges.PostedComment:
        """There is no call to reply. A review's comment on the same line joins the thread."""
        comments = (await self.conversation(item)).comments if root else ()
        first = next((each for each in comments if each.place and each.id == root), None)
        viewer = await self.api.viewer()
        # A review would also submit the draft that the token's user has open.
        drafting = any(r.state == "PENDING" and r.login.lower() == viewer for r in item.reviews)
        if first and first.place and not drafting:
            side = "old_position" if first.place.removed else "new_position"
            inline = {"path": first.place.path, side: first.place.line, "body": text}
            review = {"event": "COMMENT", "commit_id": first.commit, "comments": [inline]}
            answer = await self.api.request("POST", _path(item, "pulls", "reviews"), review)
            said = (await self._inline(item, self.api.decode(answer, models.GiteaReview)))[-1]
        else:
            body = {"body": f"{text}\n\nIn reply to {first.url}" if first else text}
            answer = await self.api.request("POST", _path(item, "issues", "comments"), body)
            said = self.api.decode(answer, models.GiteaComment)
        return forges.PostedComment(f"issuecomment-{said.id}", said.html_url)

    async def resolve(self, item: GiteaSnapshot, thread: forges.ReviewThread) -> None:
        try:
            await self.api.request("POST", f"/repos/{item.repo}/pulls/comments/{thread.id}/resolve")
        except ApiRefusal as refusal:
            if refusal.status not in (404, 405):
                raise
            raise forges.NotSupported(
                f"The thread is not resolved, since {self.api.host} has no call for that.",
                "A person can resolve it on its page.",
            ) from None

    async def merge(self, item: GiteaSnapshot) -> MergeResult:
        """`sha` would be ignored, and `merge_when_checks_succeed` would merge a later push."""
        if not item.merge_method:
            return merge_refusal("The repository allows no merge method.")
        pinned = {"Do": item.merge_method, "head_commit_id": item.head}
        try:
            await self.api.request("POST", _path(item, "pulls", "merge"), pinned)
        except ApiRefusal as refusal:
            if refusal.status not in (405, 409, 422):
                raise
            said = one_line(refusal.said, 400)
            # Just after a push, it says to try again before it looks at the pinned commit.
            now = await self.api.get(f"/repos/{item.repo}/pulls/{item.number}", models.GiteaPull)
            if now.head.sha != item.head:
                return merge_refusal("It has been pushed to.")
            if "try again later" in said.lower():
                raise TryLater("Gitea is still working out whether it can be merged.") from None
            mendable = not said or any(word in said.lower() for word in _MENDABLE)
            return merge_refusal(f"Gitea says: {said or 'it conflicts'}", mendable=mendable)
        return MergeResult("merged", item.merge_method)

    @staticmethod
    def is_signed(request: WebhookRequest, secret: str) -> bool:
        return any(request.is_signed(f"x-{n}-signature", secret) for n in ("gitea", "forgejo"))

    @staticmethod
    def webhook_hint(payload: bytes) -> forges.WebhookHint | None:
        sent = msgspec.json.decode(payload, type=models.GiteaDelivery)
        if (repo := sent.repository) is None:
            return None
        items = [f"#{each.number}" for each in (sent.issue, sent.pull_request) if each]
        branch = sent.ref.removeprefix("refs/heads/")
        return forges.WebhookHint(repo.html_url, repo.full_name, items, sent.sha, branch)

    async def _exists(self, path: str) -> bool:
        with forges.if_visible():
            return bool(await self.api.request("GET", path))
        return False

    async def _inline(
        self, item: GiteaSnapshot, review: models.GiteaReview
    ) -> list[models.GiteaComment]:
        """Comments on the diff are listed only under their reviews."""
        path = _path(item, "pulls", f"reviews/{review.id}/comments")
        return await self.api.get(path, list[models.GiteaComment]) if review.comments_count else []

    async def _timeline(self, item: GiteaSnapshot) -> list[models.GiteaTimelineEvent]:
        """It comes whole if no page is asked for. Its pages would have a wrong total."""
        answer = await self.api.request("GET", _path(item, "issues", "timeline"))
        return self.api.decode_list(answer, models.GiteaTimelineEvent)

    async def _way_to_log(self, repo: str, check: CheckSnapshot, path: str) -> str:
        """An agent has the token only if a variable holds it. A stored one is the hub's alone."""
        for name, value in self.api.ctx.env.items():
            if self.api.token and value.strip() == self.api.token:
                return f'curl -H "Authorization: token ${name}" {self.api.url}{path}'
        if await self.is_private(repo):
            return f"{check.url}, for someone who is signed in"
        return f"curl {check.url}/logs"

    async def _job(self, repo: str, check: CheckSnapshot) -> models.GiteaJob | None:
        """Later versions have the run's id in the link, where this one has its number."""
        root, link = f"/repos/{repo}/actions/runs", urlsplit(check.url).path
        run_link, _, _ = link.rpartition("/jobs/")
        run = run_link.rpartition("/")[2]
        with contextlib.suppress(ApiRefusal):
            path = f"{root}?head_sha={check.ref}"
            runs = await self.api.get_all(path, models.GiteaJob, field="workflow_runs")
            run = next((str(each.id) for each in runs if each.html_url.endswith(run_link)), run)
        with contextlib.suppress(ApiRefusal):
            jobs = await self.api.get_all(f"{root}/{run}/jobs", models.GiteaJob, field="jobs")
            return next((each for each in jobs if each.html_url.endswith(link)), None)
        return None


def _path(item: GiteaSnapshot, kind: str, rest: str) -> str:
    return f"/repos/{item.repo}/{kind}/{item.number}/{rest}"
