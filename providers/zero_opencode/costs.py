"""Reports what each model call cost, and estimates that where OpenCode has no price."""

import asyncio
import contextlib
from urllib.parse import urlsplit

from zero_hub.api import LOOPBACK_HOSTS, Context, ZeroError
from zero_hub.api.agents import Host, Json, Spent, list_prices


class OpenCodeCostMeter:
    """OpenCode gives a cost of zero for a model behind a gateway, so no budget would hold."""

    def __init__(self, host: Host, ctx: Context) -> None:
        self._host, self._ctx = host, ctx
        self.config: Json = {}
        """OpenCode's settings. A model that has a `cost` there may really be free."""
        self._models: dict[str, tuple[str, bool]] = {}
        """By message, the model to estimate its calls by, and whether a gateway serves it."""
        self._counted: set[str] = set()
        self._unpriced: list[tuple[str, bool, Json]] = []
        self._estimating = asyncio.Lock()

    def note_message(self, info: Json) -> None:
        provider = (self.config.get("provider") or {}).get(info.get("providerID")) or {}
        model = info.get("modelID")
        settings = (provider.get("models") or {}).get(model) or {}
        if model and "cost" not in settings:
            host = urlsplit((provider.get("options") or {}).get("baseURL") or "").hostname
            remote = host not in (None, *LOOPBACK_HOSTS)
            self._models[info["id"]] = (settings.get("id") or model, remote)

    def count(self, step: Json) -> None:
        if step["id"] in self._counted:
            return
        self._counted.add(step["id"])
        tokens = step.get("tokens") or {}
        self._host.report(Spent(step.get("cost") or 0, sum(_counts(tokens))))
        if not step.get("cost") and (model := self._models.get(step["messageID"])):
            self._unpriced.append((*model, tokens))

    async def estimate(self) -> None:
        """Charge the calls that came with no cost."""
        async with self._estimating:
            while self._unpriced:
                model, remote, tokens = self._unpriced[0]
                uncached, read, written, out = _counts(tokens)
                with contextlib.suppress(ZeroError):
                    if prices := await list_prices(model, self._ctx, guess=remote):
                        size = uncached + read + written
                        cost = prices.cost(
                            size, uncached=uncached, read=read, written=written, out=out
                        )
                        self._host.report(Spent(cost, estimated=True))
                del self._unpriced[0]


def _counts(tokens: Json) -> tuple[int, int, int, int]:
    """OpenCode counts cached tokens beside the input, and reasoning beside the output."""
    cache, out = tokens.get("cache") or {}, tokens.get("output", 0) + tokens.get("reasoning", 0)
    uncached, read, written = tokens.get("input", 0), cache.get("read", 0), cache.get("write", 0)
    return int(uncached), int(read), int(written), int(out)
