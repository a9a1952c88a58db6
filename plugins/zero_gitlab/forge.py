"""GitLab's reads and writes, for the toolkit's driver."""

import hmac
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

import msgspec

from zero_gitlab import items, models, notes, pipelines, search, stamps
from zero_gitlab.client import GitLabClient, project_path
from zero_gitlab.dialect import DIALECT, LINKS
from zero_gitlab.items import GitLabSnapshot
from zero_gitlab.models import GitLabDiscussion, GitLabItem
from zero_gitlab.settings import DOT_COM
from zero_hub.api import InvalidInput, MergeResult, TryLater, WebhookRequest, forges, one_line
from zero_hub.api.forges import CheckSnapshot, CommitSnapshot, ItemTarget

_GUEST, _PLANNER = 10, 15


class GitLabForge(forges.Forge[GitLabSnapshot]):
    title = "GitLab"
    links = LINKS
    dialect = DIALECT
    client = GitLabClient
    lag_seconds = stamps.THROTTLE_SECONDS
    api: GitLabClient

    def __init__(self, api: forges.ForgeClient) -> None:
        super().__init__(api)
        self._undecided: set[ItemTarget] = set()

    def allowance(self) -> float:
        """Under a quarter of the lowest hourly limit that gitlab.com pairs with a minute's."""
        if self.api.quota_left is None and self.api.host != DOT_COM:
            return self.requests_a_minute
        return 60 if self.api.quota_left and 1000 <= self.api.quota_left[1] <= 2000 else 20

    async def stamps(self, targets: Sequence[ItemTarget]) -> Mapping[ItemTarget, str]:
        return await stamps.read_stamps(self.api, targets, self._undecided)

    async def changes(self, repo: str, since: float) -> list[forges.ItemChange]:
        query = urlencode({"updated_after": datetime.fromtimestamp(since, UTC).isoformat()})
        return [
            forges.ItemChange(each.node, each.updated_at.timestamp(), str(each.user_notes_count))
            for kind in ("merge_requests", "issues")
            for each in await self.api.get_all(f"{project_path(repo)}/{kind}?{query}", GitLabItem)
        ]

    async def item(self, target: ItemTarget) -> GitLabSnapshot:
        """The stamp is read first, so that any change during the read moves it."""
        api, path = self.api, _path(target.repo, target.sign, target.number)
        node = await stamps.read_one(api, target.whole_item)
        began, found, reviewers, fork_url = api.ctx.now(), await api.get(path, GitLabItem), [], ""
        (self._undecided.add if found.undecided else self._undecided.discard)(target.whole_item)
        stamp = stamps.stamp_of(node, began, found.undecided) if node else ""
        if found.source_branch and not found.sha:
            raise TryLater("GitLab has not finished preparing the merge request.")
        if found.reviewers:
            reviewers = await api.get_all(f"{path}/reviewers", models.GitLabReviewer)
        if found.source_project_id and found.source_project_id != found.project_id:
            with forges.if_visible():  # A fork may be private.
                fork_url = (await api.project(found.source_project_id)).http_url_to_repo
        size = node.get("diffStatsSummary") or {}
        return items.item_snapshot(found, stamp, reviewers, size, fork_url)

    async def conversation(self, item: GitLabSnapshot) -> notes.GitLabConversation:
        discussions, versions = await self._discussions(item), []
        if notes.approved_before_a_push(notes.system_notes(discussions)):
            versions = await self.api.get_all(f"{_path_of(item)}/versions", models.DiffVersion)
        return notes.conversation(item, discussions, versions)

    async def checks(self, repo: str, commit: str) -> list[CheckSnapshot]:
        pipeline = await pipelines.commit_pipeline(self.api, repo, commit)
        return await pipelines.pipeline_checks(self.api, pipeline) if pipeline else []

    async def head_checks(self, item: GitLabSnapshot) -> list[CheckSnapshot]:
        pipeline = await pipelines.head_pipeline(self.api, item)
        return await pipelines.pipeline_checks(self.api, pipeline) if pipeline else []

    async def job_log(self, repo: str, check: CheckSnapshot) -> str:
        if not check.ref:
            return ""
        return await self.api.read_log(f"/{check.ref}", f"glab api {check.ref}")

    async def merge_facts(
        self,
        item: GitLabSnapshot,
        conversation: forges.ForgeConversation,
        checks: Sequence[CheckSnapshot],
    ) -> forges.MergeSnapshot:
        approvals = await self.api.get(f"{_path_of(item)}/approvals", models.GitLabApprovals)
        system = conversation.system if isinstance(conversation, notes.GitLabConversation) else ()
        return items.merge_snapshot(item, approvals, conversation.comments, system)

    async def compare(self, repo: str, before: str, after: str) -> forges.PushSnapshot:
        path = f"{project_path(repo)}/repository/compare?from={before}&to={after}"
        commits = (await self.api.get(path, models.GitLabComparison)).commits
        forced = not any(before in (each.parent_ids or ()) for each in commits)
        return forges.PushSnapshot(forced, len(commits), tuple(map(items.commit_snapshot, commits)))

    async def commits(self, repo: str, ref: str, count: int) -> list[CommitSnapshot]:
        path = f"{project_path(repo)}/repository/commits?ref_name={quote(ref)}&per_page={count}"
        if not (found := await self.api.get(path, list[models.GitLabCommit])):
            raise self.api.failure(404, "")  # GitLab has an empty list for an unknown branch.
        return [items.commit_snapshot(each) for each in found]

    async def branch_pulls(self, repo: str, head_repo: str, branch: str) -> list[forges.BranchPull]:
        path = f"{project_path(repo)}/merge_requests?{urlencode({'source_branch': branch})}"
        return [
            forges.BranchPull(each.iid, each.state == "opened", each.created_at.timestamp())
            for each in await self.api.get_all(path, GitLabItem)
            if each.source_project_id == (await self.api.project(head_repo)).id
        ]

    async def is_private(self, repo: str) -> bool:
        """Anyone can write to a private project by email, through its Service Desk."""
        return False

    async def is_member(self, repo: str, login: str) -> bool:
        """Roles that come from a group count. Anyone may be made a guest of a public project."""
        for user in await self.api.get(f"/users?username={quote(login)}", list[models.GitLabUser]):
            path = f"{project_path(repo)}/members/all/{user.id}"
            level = (await self.api.get(path, models.GitLabMember)).access_level
            if level == _GUEST:
                return (await self.api.project(repo)).visibility == "private"
            return level >= _PLANNER
        return False

    async def search(self, target: forges.SearchTarget) -> list[forges.SearchMatch]:
        return [
            forges.SearchMatch(
                each.node,
                ItemTarget(target.host, each.repo, each.iid, "!" if each.source_branch else "#"),
                f"{each.updated_at} {each.user_notes_count}",
            )
            for each in await search.search(self.api, target)
        ]

    async def search_of_link(self, path: str, query: Mapping[str, list[str]]) -> str | None:
        return search.search_of_link(path, query)

    async def labels(self, repo: str) -> list[str]:
        return await search.label_names(self.api, project_path(repo))

    async def history(self, item: GitLabSnapshot) -> forges.ItemHistory:
        paths = (f"{_path_of(item)}/resource_{kind}_events" for kind in ("label", "state"))
        events = [e for path in paths for e in await self.api.get_all(path, models.ResourceEvent)]
        return notes.history(item, events, notes.system_notes(await self._discussions(item)))

    async def post(self, item: GitLabSnapshot, text: str, root: int) -> forges.PostedComment:
        """A reply to a plain comment is no reply on GitLab: that would open a thread to resolve."""
        path = _path_of(item)
        if root:
            holding = (d for d in await self._discussions(item) if root in (n.id for n in d.notes))
            if (discussion := next(holding, None)) is None:
                raise InvalidInput("That thread is no longer there.", "Nothing was posted.")
            path += f"/discussions/{quote(discussion.id)}"
        body = {"body": notes.without_commands(text)}
        answer = await self.api.request("POST", f"{path}/notes", body)
        anchor = f"note_{self.api.decode(answer, models.GitLabNote).id}"
        return forges.PostedComment(anchor, f"{item.url}#{anchor}")

    async def resolve(self, item: GitLabSnapshot, thread: forges.ReviewThread) -> None:
        path = f"{_path_of(item)}/discussions/{quote(thread.id)}"
        await self.api.request("PUT", path, {"resolved": True})

    async def merge(self, item: GitLabSnapshot) -> MergeResult:
        """A plain merge would jump a merge train, and `auto_merge` could take a later commit."""
        root, squash = project_path(item.repo), item.raw.squash_on_merge
        project = await self.api.get(root, models.GitLabProject)
        given = {"sha": item.head, "squash": squash}
        try:
            if project.merge_trains_enabled:
                path = f"{root}/merge_trains/merge_requests/{item.number}"
                await self.api.request("POST", path, given)
                return MergeResult("queued")
            answer = await self.api.request("PUT", f"{_path_of(item)}/merge", given)
        except forges.TokenDoubted:  # The token has just worked, and 401 also means "may not".
            return forges.merge_refusal("The token's user may not merge there. Ask a maintainer.")
        except forges.ApiRefusal as refusal:
            if refusal.status not in (400, 405, 406, 409, 422):
                raise
            if refusal.said.startswith("SHA does not match"):
                return forges.merge_refusal("It has been pushed to.")
            return forges.merge_refusal(f"GitLab says: {one_line(refusal.said, 400)}")
        if self.api.decode(answer, GitLabItem).state != "merged":
            raise TryLater("GitLab has not finished merging it.")
        method = "fast-forward" if project.merge_method == "ff" else "merge"
        return MergeResult("merged", "squash" if squash else method)

    @staticmethod
    def is_signed(request: WebhookRequest, secret: str) -> bool:
        given = request.headers.get("x-gitlab-token", "")
        return hmac.compare_digest(given.encode(), secret.encode())

    @staticmethod
    def webhook_hint(payload: bytes) -> forges.WebhookHint | None:
        said = msgspec.json.decode(payload, type=models.GitLabDelivery)
        if not said.project:
            return None
        itself, kind = said.object_attributes, said.object_kind
        named = {
            "!": itself if kind == "merge_request" else said.merge_request,
            "#": itself if kind in ("issue", "work_item") else said.issue,
        }
        return forges.WebhookHint(
            said.project.web_url,
            said.project.path_with_namespace,
            [f"{sign}{each.iid}" for sign, each in named.items() if each and each.iid],
            said.sha or (itself and itself.sha) or "",
            (said.ref or "").removeprefix("refs/heads/") if kind == "push" else "",
        )

    async def _discussions(self, item: GitLabSnapshot) -> list[GitLabDiscussion]:
        return await self.api.get_all(f"{_path_of(item)}/discussions", GitLabDiscussion)


def _path(repo: str, sign: str, number: int) -> str:
    return f"{project_path(repo)}/{'merge_requests' if sign == '!' else 'issues'}/{number}"


def _path_of(item: GitLabSnapshot) -> str:
    return _path(item.repo, "!" if item.pull else "#", item.number)
