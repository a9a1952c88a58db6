"""Lets the real `gh` create, comment on and view the stand-in's pull requests."""

import contextlib
import socketserver
import subprocess
import tempfile
import threading
from functools import partial
from pathlib import Path

import graphql

from tests.support import tools
from tests.support.github_standin.graphql_api import schema
from zero_github.standin import rest_json
from zero_github.standin.routes import Served
from zero_github.standin.server import TOKEN, _Handler


@contextlib.contextmanager
def real_gh(github):
    """Gives `gh(folder, *argv)`. It talks over a Unix socket, so links stay on github.com."""

    def answer(request):
        if request.path.startswith("/logs/"):
            return github._answer_log(request)
        if request.path != "/graphql":
            return github._answer(request)
        root = _GhRoot(github, github.tokens[request.headers["authorization"].split()[1]])
        query, variables = request.sent["query"], request.sent.get("variables")
        with github.lock:
            result = graphql.graphql_sync(schema(), query, root, variable_values=variables)
        return Served(result.formatted)

    def run(folder, *argv):
        command = [tools.program("gh"), *argv]
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": tools.SEARCHED, "HOME": home, "GH_CONFIG_DIR": home, "GH_TOKEN": TOKEN}
        env |= {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false", "DO_NOT_TRACK": "1"}
        run.env = env
        Path(home, "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {home}/socket\n')
        with socketserver.ThreadingUnixStreamServer(f"{home}/socket", _UnixHandler) as server:
            server.answer = answer
            threading.Thread(target=partial(server.serve_forever, 0.02)).start()
            try:
                yield run
            finally:
                server.shutdown()


class _UnixHandler(_Handler):
    disable_nagle_algorithm = False


def _listed(nodes):
    return {"nodes": nodes, "totalCount": len(nodes), "pageInfo": {"hasNextPage": False}}


def _user(login):
    return {"__typename": "User", "id": f"U_{login}", "login": login}


class _GhRoot:
    def __init__(self, github, viewer):
        self._github = github
        self.viewer = _user(viewer)

    def repository(self, info, owner, name, **more):
        return self._repository(self._github.repo(f"{owner}/{name}"))

    def createPullRequest(self, info, input):
        (repo,) = (r for r in self._github.repos if f"R_{r.id}" == input["repositoryId"])
        pull = self._github.pull(
            repo.name,
            input["title"],
            self.viewer["login"],
            body=input.get("body", ""),
            branch=input["headRefName"],
            base=input["baseRefName"],
            draft=input.get("draft", False),
        )
        return {"pullRequest": self._pull(pull)}

    def addComment(self, info, input):
        items = (item for repo in self._github.repos for item in repo.items)
        (item,) = (each for each in items if rest_json.node_id(each) == input["subjectId"])
        comment = item.comment(self.viewer["login"], input["body"])
        return {"commentEdge": {"node": self._comment(item, comment)}}

    def _repository(self, repo):
        def pulls(info, headRefName=None, states=None, **more):
            found = [self._pull(pull) for pull in repo.pulls if headRefName in (None, pull.branch)]
            return _listed([pull for pull in found if not states or pull["state"] in states])

        owner, name = repo.name.split("/")
        return {
            "id": f"R_{repo.id}",
            "name": name,
            "owner": _user(owner),
            "sshUrl": f"git@github.com:{repo.name}.git",
            "hasIssuesEnabled": True,
            "hasWikiEnabled": False,
            "viewerPermission": "WRITE",
            "defaultBranchRef": {"name": "main"},
            "mergeCommitAllowed": True,
            "rebaseMergeAllowed": True,
            "squashMergeAllowed": True,
            "pullRequests": pulls,
            "pullRequest": lambda info, number: self._pull(repo.items[number - 1]),
        }

    def _pull(self, pull):
        return {
            "id": rest_json.node_id(pull),
            "number": pull.number,
            "url": pull.url,
            "title": pull.title,
            "body": pull.body,
            "state": "MERGED" if pull.merged_by else pull.state.upper(),
            "author": _user(pull.author),
            "isDraft": pull.draft,
            "baseRefName": pull.base,
            "headRefName": pull.branch,
            "headRefOid": pull.head,
            "isCrossRepository": pull.fork,
            "headRepositoryOwner": _user(pull.repo.name.partition("/")[0]),
            "comments": _listed([self._comment(pull, each) for each in pull.comments]),
        }

    def _comment(self, item, comment):
        return {
            "id": f"IC_{comment.id}",
            "url": item.link(comment),
            "author": _user(comment.author),
            "authorAssociation": "MEMBER",
            "body": comment.body,
            "createdAt": rest_json.moment(comment.created),
            "includesCreatedEdit": False,
            "isMinimized": False,
            "viewerDidAuthor": comment.author == self.viewer["login"],
        }
