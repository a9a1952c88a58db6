"""`zero video`, which runs on the caller's side and so needs no hub."""

from typing import Annotated

from zero_hub.api import Argument, Caller, Command, Effect, Option, Result, command, hookimpl


# Not harmless: it reads and writes wherever its caller can.
@command("video", Effect.READ, harmless=False)
async def video(
    caller: Caller,
    file: Annotated[str, Argument(metavar="FILE", help="A video, or an animated GIF or WebP.")],
    frames: Annotated[
        int | None, Option(metavar="N", help="How many pictures to spread over it. Default: 12.")
    ] = None,
    at: Annotated[
        list[str] | None, Option(metavar="T,T…", help="Pictures at exactly these times.")
    ] = None,
    start: Annotated[str | None, Option("--from", metavar="T", help="Where to start.")] = None,
    end: Annotated[str | None, Option("--to", metavar="T", help="Where to stop.")] = None,
    every: Annotated[
        str | None, Option(metavar="S", help="A picture exactly every so many seconds.")
    ] = None,
    out: Annotated[
        str | None,
        Option(metavar="DIR", help="Where to save them. Default: a new temporary folder."),
    ] = None,
) -> Result:
    """Turn a video into pictures that an agent can look at, and print each one's time and path.

    Times are seconds, m:ss or h:mm:ss.
    """
    from zero_video.options import VideoOptions

    options = VideoOptions.parse(frames, at or [], start, end, every)

    from zero_video.handler import extract_pictures

    return await extract_pictures(caller, file, options, out)


@hookimpl
def zero_commands() -> list[Command]:
    return [video]
