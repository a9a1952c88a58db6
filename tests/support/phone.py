"""A channel whose service is the test itself."""

import asyncio

from zero_hub.api import Caller, Channel, Context, command, hookimpl
from zero_hub.testing import wait_for

ME = "person-1"


@command("phone pager")
async def phone_pager(caller: Caller, ctx: Context):
    """Pair the pager."""
    return await ctx.phone.pair(caller, lambda code: f"Send {code}.", lambda code: f"pager:{code}")


class Pager(Channel):
    readers = "Only the test reads these."

    def __init__(self):
        self.sent, self.ended = [], []
        self.error = self.listen_error = self.ctx = self._loop = None
        self._count = 0

    async def notify(self, notice, ctx):
        if self.error:
            raise self.error
        self.sent.append(notice)
        return f"receipt {notice.key}"

    async def settled(self, notice, ctx):
        if self.error:
            raise self.error
        self.ended.append(notice)

    async def listen(self, ctx):
        if self.listen_error:
            raise self.listen_error
        self.ctx, self._loop = ctx, asyncio.get_running_loop()
        await ctx.phone.save_cursor("here")
        try:
            await asyncio.Event().wait()
        finally:
            self._loop = None

    async def check(self, ctx):
        return "the pager is fine"

    @hookimpl
    def zero_notifiers(self):
        return [self]

    @hookimpl
    def zero_commands(self):
        return [phone_pager]

    def pair(self, hub):
        assert "Paired" in self.type(f"/start {hub.data('phone', 'pager')['code']}")
        self.notice("Test card")
        self.sent.clear()

    def notice(self, words):
        return wait_for(lambda: [n for n in self.sent if words in f"{n.title}\n{n.text}"])[-1]

    def ending(self, notice):
        return wait_for(lambda: [each for each in self.ended if each.key == notice.key])[-1]

    def tap(self, notice, label, sender=ME):
        (value,) = [button.value for button in notice.buttons if button.label == label]
        return self.call(lambda phone: phone.tapped(sender, value))

    def type(self, text, on=None, sender=ME, key=None):
        self._count += 1
        how = {"key": key or str(self._count), "reply_to": f"receipt {on.key}" if on else ""}
        return self.call(lambda phone: phone.received(sender, text, **how))

    def call(self, use):
        loop = wait_for(lambda: self._loop)
        return asyncio.run_coroutine_threadsafe(use(self.ctx.phone), loop).result(30)


def labels(notice):
    return [button.label for button in notice.buttons]
