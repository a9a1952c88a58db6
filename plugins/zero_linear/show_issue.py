"""`zero linear show`: an issue as Markdown, without the text of untrusted authors."""

from zero_hub.api import Caller, Context, InvalidInput, NotFound, Result, Trouble, one_line, quote
from zero_linear.issues import EPOCH, LinearComment, LinearIssue, fetch
from zero_linear.links import parse

_WITHHELD = "(its title is left out)"


async def show(typed: str, workspace: str, caller: Caller, ctx: Context) -> Result:
    found = parse(typed, bare=True)
    if found is None:
        raise InvalidInput(
            f"{one_line(typed, 60)!r} is not a Linear issue.",
            "Give an identifier like ENG-123, its id or its link.",
        )
    try:
        issue = await fetch(found[0], ctx, EPOCH, found[1], workspace, in_full=True)
    except Trouble as error:
        if error.code == NotFound.code:
            raise NotFound(f"Linear has no issue {found[0]}.", error.remedy) from None
        raise
    # The person who asks for an outsider's issue has chosen to pass it on. An agent has not.
    readable = issue.author.trusted or not caller.name
    title = one_line(issue.title, 500) if readable else _WITHHELD
    text = markdown(issue, title, readable=readable)
    left_out = sum(not comment.author.trusted for comment in issue.comments.nodes)
    note = f"Comments on {issue.identifier} from guests and outsiders are left out: {left_out}."
    data = {"id": issue.identifier, "title": title, "url": issue.link, "text": text}
    return Result(
        {**data, "omissions": [note] if left_out else []}, quote(text) if caller.name else text
    )


def summary(issue: LinearIssue) -> str:
    title = one_line(issue.title) if issue.author.trusted else _WITHHELD
    assigned = f"assigned to {issue.assignee.name}" if issue.assignee else "unassigned"
    return (
        f"{issue.identifier}: {title}\n{issue.ending or issue.state.name}, {assigned}. "
        f"`zero linear show {issue.identifier}` prints it in full."
    )


def markdown(issue: LinearIssue, title: str, *, readable: bool) -> str:
    children = (
        f"{child.identifier} ({child.state and child.state.name})" for child in issue.children.nodes
    )
    facts = {
        "Link": issue.link,
        "State": ", ".join(filter(None, [issue.state.name, issue.ending])),
        "Priority": issue.priority_label,
        "Assignee": issue.assignee and issue.assignee.name,
        "Opened by": readable and issue.author.name,
        "Team": issue.team and issue.team.name,
        "Project": issue.project and issue.project.name,
        "Labels": ", ".join(label.name for label in issue.labels.nodes),
        "Due": issue.due_date,
        "Branch": readable and issue.branch_name,
        "Parent": issue.parent and issue.parent.identifier,
        "Sub-issues": ", ".join(children),
        "Attachments": readable and " ".join(each.url for each in issue.attachments.nodes),
    }
    withheld = (
        "A guest or an outsider opened this issue, so its text is left out. Your person can "
        f"pass it on with `zero send TASK --linear {issue.identifier}`."
    )
    comments = issue.comments.nodes
    threads = list(dict.fromkeys(comment.thread for comment in comments))
    parts = [
        f"# {issue.identifier}: {title}",
        "\n".join(f"- {name}: {value}" for name, value in facts.items() if value),
        issue.description if readable else withheld,
        "## Comments" if comments else "",
        *map(_comment, sorted(comments, key=lambda comment: threads.index(comment.thread))),
    ]
    return "\n\n".join(filter(None, parts))


def _comment(comment: LinearComment) -> str:
    if not comment.author.trusted:
        return "(A comment from a guest or an outsider is left out.)"
    heading = "#### Reply from" if comment.parent_id else "###"
    return f"{heading} {comment.author.name}, {comment.created_at:%Y-%m-%d}\n\n{comment.text}"
