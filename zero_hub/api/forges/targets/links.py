"""Parses what a user typed, and git's remotes, by a forge's own shapes. Everything here is pure."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from zero_hub.api.forge_settings import ForgeSettings
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.forges.targets.lists import (
    QUALIFIED,
    TERM,
    BranchTarget,
    SearchTarget,
    new_search,
)

_FLAGS = re.ASCII | re.IGNORECASE
_NAME = r"(?!\.\.?(?![\w.-])|-/)[\w.-]+"
_NUMBER = r"0*(?P<number>[1-9]\d{0,9})"
_ANY_HOST = r"[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d{1,5})?"
_REMOTE = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^@/]+@)?(?:www\.)?(?P<name>[a-z0-9][\w.-]*)"
    r"(?(scheme)(?P<port>:\d{1,5})?/|[:/]/?)(?P<path>.+?)(?:\.git)?/?",
    re.ASCII,
)


@dataclass(frozen=True, kw_only=True)
class ForgeLinks:
    """How one forge's links and searches look. A path is what follows the repository."""

    name: str
    """The plugin's name, as in `gitea:@me`."""
    pull_paths: tuple[str, ...]
    """What comes before a pull request's number, such as `-/merge_requests`. Usual first."""
    issue_paths: tuple[str, ...] = ("issues",)
    branch_paths: tuple[str, ...]
    """What comes before a branch's name. The first shows its commits."""
    anchors: Mapping[str, str]
    """How each anchor of a comment starts, with the start of the `ForgeComment.anchor` for it."""
    create_command: str
    """The command that opens a pull request, for messages."""
    pull_sign: str = "#"
    """`!` where pull requests are numbered apart from issues."""
    pull_ref: str = "refs/pull/"
    """What comes before the number in the ref of a pull request's head."""
    nested: bool = False
    """Whether a repository's path may have more than two parts."""
    qualifiers: Collection[str] = (
        "assignee",
        "author",
        "is",
        "label",
        "mentions",
        "review-requested",
    )
    """What a search may use."""
    operators: bool = False
    """Whether a search may use `AND`, `OR`, `NOT` and brackets."""
    default_host: str = ""
    """The host of `acme/app#12`. That short form is GitHub's alone."""
    ssh_hosts: Mapping[str, str] = field(default_factory=dict)
    """Other names by which git reaches a host, such as `altssh.gitlab.com`."""

    def topic(self, typed: str, settings: ForgeSettings) -> str | None:
        """The topic for an item, a search or a branch on a host that the settings know."""
        found = self.item(typed, settings) or self.listing(typed, settings)
        return found.topic if found and found.host in settings.known_hosts else None

    def item(self, typed: str, settings: ForgeSettings) -> ItemTarget | None:
        """A link with any tail or letter case, or a topic. Its host may be unknown."""
        # Chat programs put links in angle brackets, and a sentence may end right after one.
        text = typed.strip().lower().lstrip("<").rstrip(">.,")
        paths = "|".join(map(re.escape, (*self.pull_paths, *self.issue_paths)))
        tail = r"(?:\.diff|\.patch)?(?:[/?][^#\s]*)?(?:#(?P<anchor>\S*))?"
        link = rf"(?P<repo>{self._repo})/(?P<path>{paths})/{_NUMBER}{tail}"
        short = rf"(?P<repo>{self._repo})(?P<sign>[#{self.pull_sign}]){_NUMBER}"
        host, rest = self.split(text, settings)
        if found := re.fullmatch(link, self.below_root(host, rest, settings), _FLAGS):
            sign = self.pull_sign if found["path"] in self.pull_paths else "#"
        elif found := re.fullmatch(rf"{short}(?:/(?P<anchor>[\w-]+))?", rest, _FLAGS):
            sign = found["sign"]
        if not (found and host):
            return None
        anchor = self.anchor(found["anchor"] or "")
        return ItemTarget(host, found["repo"], int(found["number"]), sign, anchor)

    def anchor(self, fragment: str) -> str:
        """The `ForgeComment.anchor` that a link's fragment names, or nothing."""
        found = re.fullmatch(r"(\D+)(\d{1,18})", fragment, re.ASCII)
        known = found and self.anchors.get(found[1])
        return f"{known}{found[2]}" if found and known else ""

    def listing(self, typed: str, settings: ForgeSettings) -> SearchTarget | BranchTarget | None:
        """A search as it is typed, or a branch. Its host may be one that is not known."""
        text = typed.strip()
        text = text[1:-1] if text.startswith("<") and text.endswith(">") else text
        if text == f"{self.name}:@me":
            host = self.default_host or next(iter(settings.known_hosts), "")
            return new_search(host, "", "mentions:@me") if host else None
        return self._search(text, settings) or self._branch(text, settings)

    def remote(self, url: str, settings: ForgeSettings) -> tuple[str, str] | None:
        """The host and the repository of a git remote, if the settings know the host."""
        if not (found := _REMOTE.fullmatch(url.strip().lower())):
            return None
        name, path = self.ssh_hosts.get(found["name"], found["name"]), found["path"]
        if (found["scheme"] or "").startswith("http"):
            hosts = [each for each in settings.known_hosts if each == name + (found["port"] or "")]
            path = self.below_root(hosts[0], path, settings) if hosts else path
        else:  # SSH has a port of its own, and no sub-path.
            hosts = sorted(
                (h for h in settings.known_hosts if h.partition(":")[0] == name), key=len
            )
        return (hosts[0], path) if hosts and re.fullmatch(self._repo, path, _FLAGS) else None

    def split(self, text: str, settings: ForgeSettings) -> tuple[str, str]:
        """The host in lower case, or else `default_host`, and what follows it."""
        known = "".join(f"{re.escape(host)}|" for host in settings.known_hosts)
        start = rf"(?:https?://)?(?:www\.)?({known}{_ANY_HOST})(?:/|\Z)"
        found = re.match(start, text, _FLAGS)
        return (found[1].lower(), text[found.end() :]) if found else (self.default_host, text)

    def below_root(self, host: str, path: str, settings: ForgeSettings) -> str:
        """A link's path without the sub-path that the host is served under."""
        root = f"{urlsplit(settings.web_url(host)).path.strip('/').lower()}/"
        return path[len(root) :] if path.lower().startswith(root) else path

    @property
    def _repo(self) -> str:
        first = r"\w[\w.-]*" if not self.default_host else r"[a-z0-9][\w-]*"
        return rf"{first}(?:/{_NAME}){'+?' if self.nested else ''}"

    def _search(self, text: str, settings: ForgeSettings) -> SearchTarget | None:
        first, *more = text.split(maxsplit=1) or [""]
        host, rest = self.split(first, settings)
        repo = re.fullmatch(rf"({self._repo})/?|", rest, _FLAGS)
        words = "".join(more) if repo else text
        names = [each[2].lower() for each in map(QUALIFIED.fullmatch, TERM.findall(words)) if each]
        if not (host and names and (repo or (rest == first and names[0] in self.qualifiers))):
            return None
        return new_search(host, (repo and repo[1]) or "", words)

    def _branch(self, text: str, settings: ForgeSettings) -> BranchTarget | None:
        host, rest = self.split(text, settings)
        paths, name = "|".join(map(re.escape, self.branch_paths)), r"([^\s~^:?*\[\\]+?)/?"
        if found := re.fullmatch(rf"({self._repo})@{name}", rest, _FLAGS):
            branch = found[2]
        elif rest != text and (
            found := re.fullmatch(
                rf"({self._repo})/(?:{paths})/{name}(?:\?ref_type=heads)?",
                self.below_root(host, rest, settings),
                _FLAGS,
            )
        ):
            branch = unquote(found[2])
        if not (found and host) or ".." in unquote(branch):
            return None
        return BranchTarget(host, found[1].lower(), branch)
