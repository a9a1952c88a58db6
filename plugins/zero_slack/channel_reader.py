"""Reads a channel. Its history has no replies, so each thread that has changed is read as well."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from zero_slack.client.errors import SlackRefusal, Throttled
from zero_slack.cursor import MessageDiff, SeenThread, SeenWindow, SlackCursor, just_before
from zero_slack.history import HistoryReader
from zero_slack.links import ChatRef
from zero_slack.messages import SlackMessage

MOST_MESSAGES = 100
LEAST_MESSAGES = 20
MOST_PARENTS = 999  # which is Slack's largest page
SWEEP_SECONDS = 300
"""How often a busy channel is read further back than its window, for changed threads."""
RECENT_SECONDS = 7 * 86400
ACTIVE_SECONDS = 3600
_CLOCK_ERROR_SECONDS = 30  # if the hub's clock is fast, a reply must not be taken for an old one
_REPLIES_KEPT = 20
_THREADS_IN_A_READ = 10


def window_size(messages: Sequence[SlackMessage], now: float, most: int = MOST_MESSAGES) -> int:
    """How many of the latest messages to keep reading: back to the last with recent activity."""
    newest = sorted(messages, key=lambda message: message.ts, reverse=True)[:most]
    recent = (
        count
        for count, message in enumerate(newest, 1)
        if float(message.latest_reply or message.ts) > now - RECENT_SECONDS
    )
    return max([LEAST_MESSAGES, *recent])


def horizon_after(floor: str, messages: Sequence[SlackMessage], now: float, most: int) -> str:
    """How far back to look for threads, given all the messages after `floor`."""
    newest_first = sorted({m.ts for m in messages}, reverse=True)
    beyond = newest_first[window_size(messages, now, most) :]
    return max([floor, *beyond[:1]])


def mark_unread(
    parents: Sequence[SlackMessage],
    pushed: Mapping[str, str],
    horizon: str,
    cursor: SlackCursor,
) -> dict[str, SeenThread]:
    """Mark as unread the threads whose parent shows new replies, and those that a push named."""

    def start_of(root: str) -> SeenWindow:
        """A thread beyond the follow's first page may have replies from before the follow."""
        return SeenWindow(cursor.since if cursor.since and root <= cursor.window.floor else "0")

    marked = dict(cursor.threads)
    for parent in parents:
        known = marked.get(parent.ts) or SeenThread(window=start_of(parent.ts))
        if parent.replies != known.replies:
            old = not known.replies and "0" < (parent.latest_reply or "") <= known.window.floor
            marked[parent.ts] = replace(
                known, replies=parent.replies, unread=known.unread or not old
            )
    for root, ts in pushed.items():
        known = marked.get(root) or SeenThread(
            window=start_of(root) if root > horizon else SeenWindow(just_before(ts))
        )
        marked[root] = replace(known, unread=True)
    return marked


@dataclass
class ChannelReader:
    history: HistoryReader
    _read_at: dict[ChatRef, float] = field(default_factory=dict)
    _swept_at: dict[ChatRef, float] = field(default_factory=dict)

    @property
    def _reach(self) -> int:
        """How many messages a sweep goes back. New ones wait for it, so it must be short."""
        return MOST_MESSAGES if self.history.crawling else MOST_PARENTS

    async def start(self, place: ChatRef, now: float) -> SlackCursor:
        """Reads one page, as a follow is waiting. If that is short, the next read goes further."""
        messages, more = await self.history.one(place, None, size=MOST_PARENTS)
        floor = just_before(min(m.ts for m in messages)) if more and messages else "0"
        window = SeenWindow(floor).compare(messages)[1].trimmed(window_size(messages, now))
        horizon, threads = horizon_after(floor, messages, now, MOST_PARENTS), {}
        self._swept_at[place] = now
        for parent in (m for m in messages if m.replies and m.ts > horizon):
            last = parent.latest_reply or max(
                m.ts for m in await self.history.after(ChatRef(place.channel, parent.ts), "0", None)
            )
            threads[parent.ts] = SeenThread(parent.replies, SeenWindow(last))
        if more and len(messages) < MOST_PARENTS:
            since = max(
                [f"{now - _CLOCK_ERROR_SECONDS:.6f}", *(m.latest_reply or m.ts for m in messages)]
            )
            return SlackCursor(window, threads, horizon="0", since=since)
        return SlackCursor(window, threads, horizon=horizon)

    async def read(
        self,
        place: ChatRef,
        cursor: SlackCursor,
        pushed: Mapping[str, str],
        now: float,
        *,
        spare: bool,
    ) -> tuple[MessageDiff, SlackCursor, Throttled | None]:
        """Threads that the rate limit keeps waiting stay marked in the cursor.

        With calls to `spare`, one active thread is read again, as nothing else shows its edits.
        """
        horizon = cursor.horizon or cursor.window.floor
        sweeping = not 0 <= now - self._swept_at.get(place, 0) < SWEEP_SECONDS
        floor = horizon if sweeping or cursor.since else cursor.window.floor

        def enough(read: Sequence[SlackMessage]) -> bool:
            """With no floor, Slack gives the newest first, and would go on to the very first."""
            return floor == "0" and len(read) > self._reach and read[-1].ts <= cursor.window.floor

        messages = await self.history.after(place, floor, place.topic, enough)
        changes, window = cursor.window.compare(messages)
        if cursor.since:
            window = SeenWindow().compare(messages)[1]
        parents = [m for m in messages if m.ts > floor and m.root == m.ts]
        threads = mark_unread(parents, pushed, horizon, cursor)

        def is_active(root: str) -> bool:
            return float(threads[root].window.newest) > now - ACTIVE_SECONDS

        def last_read(root: str) -> float:
            return self._read_at.get(ChatRef(place.channel, root), 0)

        unread = sorted((root for root in threads if threads[root].unread), key=last_read)
        again = sorted(filter(is_active, threads), key=last_read)[:1] if spare else []
        limited = None
        for root in unread[:_THREADS_IN_A_READ] or again:
            try:
                more, threads[root] = await self._thread(place, root, threads[root], now)
            except Throttled as error:
                limited = error
                break
            changes += more
        window = window.trimmed(window_size(messages, now))
        if floor == horizon:
            horizon = min(horizon_after(floor, messages, now, self._reach), window.floor)
            self._swept_at[place] = now
        kept = {r: t for r, t in threads.items() if r in window.seen or t.unread or is_active(r)}
        # A busy channel has hundreds of other threads, so only their last reply is kept.
        ends = {r: SeenThread(t.replies, SeenWindow(t.window.newest)) for r, t in threads.items()}
        kept = {root: end for root, end in ends.items() if root > horizon} | kept
        return (
            changes,
            replace(cursor, window=window, threads=kept, horizon=horizon, since=""),
            limited,
        )

    async def _thread(
        self, channel: ChatRef, root: str, thread: SeenThread, now: float
    ) -> tuple[MessageDiff, SeenThread]:
        place = ChatRef(channel.channel, root)
        try:
            messages = await self.history.after(place, thread.window.floor, channel.topic)
        except SlackRefusal as error:
            if error.reason != "thread_not_found":
                raise
            messages = []
        self._read_at = {p: at for p, at in self._read_at.items() if at > now - ACTIVE_SECONDS}
        self._read_at[place] = now
        # The parent, and replies that were also sent to the channel, are in its history.
        replies = [m for m in messages if m.ts != root and m.subtype != "thread_broadcast"]
        changes, window = thread.window.compare(replies)
        return changes, SeenThread(thread.replies, window.trimmed(_REPLIES_KEPT))
