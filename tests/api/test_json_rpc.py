import asyncio

import pytest

from zero_hub.api import JsonRpcClient, JsonRpcError, ZeroError


@pytest.fixture
def sent():
    return []


@pytest.fixture
def rpc(sent):
    return JsonRpcClient("Peer", sent.append)


async def calls(rpc, *methods):
    tasks = [asyncio.create_task(rpc.call(method, {})) for method in methods]
    await asyncio.sleep(0)
    return tasks


def test_replies_find_their_calls_in_any_order(rpc, sent):
    async def run():
        first, second, dropped = await calls(rpc, "a", "b", "c")
        dropped.cancel()
        rpc.dispatch({"id": sent[2]["id"], "result": "late"})
        rpc.dispatch({"id": sent[1]["id"], "error": {"code": -32000, "message": "Sign in."}})
        rpc.dispatch({"id": sent[0]["id"], "result": [1]})
        assert await first == [1]
        with pytest.raises(JsonRpcError, match="Peer refused: Sign in") as caught:
            await second
        assert caught.value.error["code"] == -32000

    asyncio.run(run())


def test_a_request_with_the_id_of_a_waiting_call_is_not_its_reply(rpc, sent):
    async def run():
        [call] = await calls(rpc, "a")
        key = sent[0]["id"]
        request = {"id": key, "method": "echo", "params": {"x": 1}}
        rpc.dispatch(request, lambda key, _, params: rpc.respond(key, params))
        assert sent[1] == {"jsonrpc": "2.0", "id": key, "result": {"x": 1}}
        rpc.dispatch({"id": key, "result": None})
        assert await call == {}

    asyncio.run(run())


def test_notifications_get_no_reply_and_unknown_requests_an_error(rpc, sent):
    heard = []
    for message in ({"method": "tick"}, {}, {"id": [], "result": 1}, {"id": 0, "method": "new"}):
        rpc.dispatch(message, on_notification=lambda *each: heard.append(each))
    assert heard == [("tick", {})]
    assert [(each["id"], each["error"]["code"]) for each in sent] == [(0, -32601)]
    rpc.notify("cancel", {"x": 1})
    assert sent[1] == {"jsonrpc": "2.0", "method": "cancel", "params": {"x": 1}}


def test_a_dead_child_fails_waiting_and_later_calls(rpc):
    async def run():
        [waiting] = await calls(rpc, "a")
        rpc.close(ZeroError("Peer exited."))
        for call in (waiting, rpc.call("b", {})):
            with pytest.raises(ZeroError, match="Peer exited"):
                await call

    asyncio.run(run())
