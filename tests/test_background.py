import asyncio
import contextlib

from zero_hub import background


def test_a_job_that_swallows_its_cancellation_does_not_keep_the_hub_from_stopping(monkeypatch):
    monkeypatch.setattr(background, "_CANCEL_AGAIN_SECONDS", 0.01)

    async def stubborn():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    async def stop():
        jobs = background.BackgroundJobs()
        job = jobs.start(stubborn())
        await asyncio.sleep(0)
        await asyncio.wait_for(jobs.stop(), 30)
        return job.cancelled()

    assert asyncio.run(stop())
