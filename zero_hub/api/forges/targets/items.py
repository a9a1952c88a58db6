"""The name of a pull request, an issue, or one thread of either."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class ItemTarget:
    """Its topic is like `git.example.com/group/app#12`."""

    host: str
    """With its port, if it has one, and without any sub-path."""
    repo: str
    number: int
    sign: str = "#"
    """`!` for a merge request, where those are numbered apart from issues."""
    anchor: str = ""
    """The anchor of a thread's first comment, if only that thread is meant."""

    @property
    def topic(self) -> str:
        """The one spelling of it."""
        thread = f"/{self.anchor}" if self.anchor else ""
        return f"{self.host}/{self.repo}{self.sign}{self.number}{thread}"

    @property
    def whole(self) -> bool:
        """Whether all of the item is meant."""
        return not self.anchor

    @property
    def whole_item(self) -> "ItemTarget":
        """The item that its thread is on."""
        return replace(self, anchor="")


def commit_name(host: str, repo: str, sha: str) -> str:
    """The name to hint at for every topic that reads this commit's checks."""
    return f"{host}/{repo}@{sha}"
