"""Posts a reply where it belongs, at most once, and resolves its thread."""

import contextlib
from dataclasses import dataclass, field, replace

import msgspec

from zero_hub.api.errors import InvalidInput, NotFound, Trouble, TryLater, ZeroError
from zero_hub.api.forges.client import ApiRefusal, RateLimited, TokenDoubted
from zero_hub.api.forges.comment_events import thread_key
from zero_hub.api.forges.comments import ReviewThread
from zero_hub.api.forges.cursor import EventRef, digest, dump, ref_of
from zero_hub.api.forges.driver.hosts import ForgeHost, ForgeHosts
from zero_hub.api.forges.forge import NotSupported, PostedComment
from zero_hub.api.forges.markup import visible
from zero_hub.api.forges.snapshot import ItemSnapshot
from zero_hub.api.forges.status.cursor import ForgeCursor
from zero_hub.api.forges.targets.items import ItemTarget
from zero_hub.api.sources import Event, Posted
from zero_hub.api.text import format_duration

_CLOCK_SKEW = 60


@dataclass
class ReplyPoster:
    hosts: ForgeHosts
    _unanswered: dict[tuple[str, int, str], float] = field(default_factory=dict)
    """When each post that got no answer was sent, by its item, its thread and its text."""

    async def reply(self, topic: str, event: Event, text: str, *, resolve: bool) -> Posted:
        topic, ref = event.item.topic if event.item else topic, ref_of(event)
        if not (target := self.hosts.parse(topic)):
            raise InvalidInput("A branch cannot be replied to.", "Open a pull request or an issue.")
        host = await self.hosts.get(target.host)
        forge = host.forge
        host.api.require_token("Replying")
        if len(text) > forge.longest_comment:
            limit = f"{forge.title} takes {forge.longest_comment:,} characters at most."
            raise InvalidInput(limit, "Shorten it.")
        if resolve and not (ref.root or text.strip()):
            raise InvalidInput("Only a thread on the diff can be resolved.", "Nothing was done.")
        if wait := host.api.pause.blocked_for(self.hosts.ctx.now()):
            remedy = f"Try again in {format_duration(wait)}. Nothing was posted."
            raise ZeroError(f"{target.host} asked for a pause (a rate limit).", remedy)
        # The reply shows on the whole of it and on its threads, and as a mention on a search.
        cursors = {
            follow.topic: follow.cursor
            for follow in await self.hosts.ctx.follows()
            if (self.hosts.parse(follow.topic) or target).whole_item == target.whole_item
        }
        stored, home = cursors.get(topic), target
        cursor = msgspec.json.decode(stored, type=ForgeCursor) if stored else None
        if cursor:
            home = replace(target, repo=cursor.item.repo, number=cursor.item.number)
        # A write does not follow a rename, and there may have been one since the last read.
        found: ItemSnapshot = await forge.item(home)
        thread: ReviewThread | None = None
        if resolve and ref.root:  # It is found first, so that a failure here has posted nothing.
            thread = next((t for t in await forge.threads(found) if t.root == ref.root), None)
            if thread is None:
                raise InvalidInput("That thread is no longer there.", "Nothing was posted.")

        keys, url, note = [], event.url, ""
        if text.strip():
            if target.anchor and not ref.root:
                # An issue's comments are flat: it is the link that puts this one in the thread.
                text += f"\n\nIn reply to {event.url.partition('#')[0]}#{target.anchor}"
            posted = await self._post(host, found, text, ref.root)
            keys, url = [posted.anchor], posted.url
        if resolve and not thread:
            note = "It is no thread on the diff, so nothing was resolved."
        elif thread and not thread.resolved:
            try:
                await forge.resolve(found, thread)
            except ZeroError as error:
                if keys and isinstance(error, NotSupported):
                    return Posted(keys, url, list(cursors), note=str(error))
                so_far = f" The reply was posted: {url}" if keys else ""
                failure = _not_written(host, error, f"The thread is not resolved.{so_far}")
                if not keys:
                    raise failure from None
                return Posted(keys, url, list(cursors), failure)
            flips = (cursor.threads or {}).get(thread.id, 0) if cursor else 0
            keys += [thread_key(thread.id, flips + 1)] if flips % 2 == 0 else []
        return Posted(keys, url, list(cursors), note=note)

    async def find_event(self, link: str) -> tuple[str, Event] | None:
        """The event has no text, which may be a stranger's."""
        target = self.hosts.parse(link)
        if not (target and target.anchor and self.hosts.knows(target.host)):
            return None
        comment = await (await self.hosts.get(target.host)).forge.comment(target)
        if comment is None:
            raise missing_comment(target)
        ref = dump(EventRef("words", comment.anchor, comment.root))
        return target.whole_item.topic, Event(comment.anchor, "A comment", url=comment.url, ref=ref)

    async def _post(
        self, host: ForgeHost, item: ItemSnapshot, text: str, root: int
    ) -> PostedComment:
        """A post that got no answer may have gone through, so it is looked for and never resent.

        If it is not there yet, it is looked for again when the same reply is next asked for.
        """
        key = (item.node, root, digest(visible(text)))
        try:
            if key in self._unanswered and (posted := await self._find(host, item, key)):
                return posted
            self._unanswered[key] = self.hosts.ctx.now()
            posted = await host.forge.post(item, text, root)
        except (Trouble, RateLimited, TokenDoubted) as refusal:
            raise _not_written(host, refusal, "Nothing was posted.") from None
        except TryLater as failure:
            with contextlib.suppress(ZeroError):
                if posted := await self._find(host, item, key):
                    return posted
            remedy = "The same reply can be tried again: it is not posted twice."
            raise _not_written(host, failure, remedy) from None
        del self._unanswered[key]
        return posted

    async def _find(
        self, host: ForgeHost, item: ItemSnapshot, key: tuple[str, int, str]
    ) -> PostedComment | None:
        viewer, since = await host.api.viewer(), self._unanswered[key] - _CLOCK_SKEW
        for each in reversed((await host.forge.conversation(item)).comments):
            ours = each.author.lower() == viewer and each.at >= since
            if ours and (item.node, each.root, digest(each.text)) == key:
                del self._unanswered[key]
                return PostedComment(each.anchor, each.url)
        return None


def missing_comment(target: ItemTarget) -> NotFound:
    number = target.anchor[len(target.anchor.rstrip("0123456789")) :]
    return NotFound(
        f"{target.repo}{target.sign}{target.number} has no comment {number}.",
        "Copy the comment's link again, or leave out the part after # to mean all of it.",
    )


def _not_written(host: ForgeHost, error: ZeroError, remedy: str) -> ZeroError:
    """A read's remedy, that the hub tries again by itself, does not hold for a write."""
    refused = isinstance(error, ApiRefusal | RateLimited | TokenDoubted)
    start = f"{host.forge.title} did not take it. " if refused else ""
    return ZeroError(f"{start}{error.message}", remedy)
