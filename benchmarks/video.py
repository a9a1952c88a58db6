"""12 pictures from 1080p videos: the whole `zero video` process, beside a loop of `ffmpeg -ss`.

The loop seeks before its input, which is ffmpeg's quick way, and saves JPEGs of the same size.
Each video is one encoded run of frames from a keyframe, repeated to its length.
"""

import shutil
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.harness import report, scratch_hub, side_by_side
from zero_hub.testing import Scratch

H264 = "-c:v libx264 -preset veryfast"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none"
VP9 = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -b:v 4M"


@dataclass(frozen=True)
class Video:
    name: str
    encoder: str
    suffix: str
    frames_to_a_keyframe: int
    seconds: int


# 250 and 128 are the encoders' own defaults. Phones put keyframes much closer. The lengths are
# primes, so that the pictures' times do not happen to fall on keyframes.
VIDEOS = [
    Video("H.264", H264, "mp4", 250, 29),
    Video("H.264", H264, "mp4", 250, 611),
    Video("HEVC", HEVC, "mov", 60, 127),
    Video("VP9", VP9, "webm", 128, 181),
]


def run() -> None:
    if not shutil.which("ffmpeg"):
        return report("video", "skipped: the baseline needs ffmpeg")
    with scratch_hub({"ZERO_NO_AUTOSTART": "1"}) as scratch:
        for video in VIDEOS:
            path = _make(video, scratch.folder)
            times = [f"{(slot + 0.5) * video.seconds / 12:.3f}" for slot in range(12)]
            loop = side_by_side({"loop": partial(_loop, path, times)}, 1)["loop"]
            ours = {
                "spread": partial(_zero, scratch, path),
                "at exact times": partial(_zero, scratch, path, "--at", ",".join(times)),
            }
            for (how, seconds), target in zip(side_by_side(ours, 2).items(), (5, 2), strict=True):
                report(
                    f"{video.name}, {video.seconds} s, keyframes {video.frames_to_a_keyframe} "
                    f"apart, {how}",
                    f"{loop / seconds:.1f} × faster: {seconds:.2f} s against {loop:.2f} s",
                    f"{target} ×",
                    loop / seconds >= target,
                )
    return None


def _make(video: Video, folder: Path) -> Path:
    part, whole = (folder / f"{video.name}{n}.{video.suffix}" for n in ("", f"-{video.seconds}"))
    if not part.exists():
        count = video.frames_to_a_keyframe
        source = "-f lavfi -i testsrc2=s=1920x1080:r=30"
        _ffmpeg(*f"{source} -frames:v {count} -g {count} {video.encoder}".split(), part)
    _ffmpeg("-stream_loop", -1, "-i", part, "-t", video.seconds, "-c", "copy", whole)
    return whole


def _loop(path: Path, times: list[str]) -> None:
    for time in times:
        picture = path.with_name(f"{time}.jpg")
        _ffmpeg("-ss", time, "-i", path, "-frames:v", 1, "-vf", "scale=1568:-2", "-q:v", 3, picture)


def _zero(scratch: Scratch, path: Path, *flags: str) -> None:
    output, errors = scratch.popen("video", path, *flags).communicate()
    if len(output.splitlines()) != 12 or errors:
        raise RuntimeError(f"zero video did not take 12 pictures: {errors}")


def _ffmpeg(*words: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, words)], check=True)
