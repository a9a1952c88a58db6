import pytest

from tests.support.answering import Answering
from zero_hub.api import Batch, Source, hookimpl

SENT = bytes(range(256)) * 4000


class Echo(Answering):
    def answer(self, path, headers, body):
        return int(path.rpartition("/")[2]), {}, body


@pytest.mark.parametrize("status", [200, 404])
def test_a_raw_body_is_sent_whole_and_only_a_success_is_streamed(start_hub, status):
    pieces, responses = [], []

    class Upload(Source):
        def claim(self, target):
            return target if target == "upload" else None

        async def poll(self, topic, cursor, ctx):
            limit = 10 if status == 200 else len(SENT)
            how = {"content": SENT, "stream": pieces.append, "limit": limit}
            responses.append(await ctx.request("POST", f"{server.url}{status}", **how))
            return Batch()

        @hookimpl
        def zero_sources(self):
            return [self]

    server = Echo()
    try:
        start_hub({"upload": Upload()}).spawn("Look", "--follow", "upload")
    finally:
        server.close()
    streamed = (b"".join(pieces), responses[0].body)
    assert streamed == ((SENT, b"") if status == 200 else (b"", SENT))
    assert len(pieces) != 1
