"""Each frame of these videos shows its own number in binary, so a picture proves its time."""

import functools
import json
import os
import pty
import wave
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from random import Random

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from zero_hub.testing import Scratch
from zero_video import frame_selection, probe
from zero_video.options import parse_time, show_time

BITS = 8
H264 = ("libx264", {"g": "40", "sc_threshold": "0", "x264-params": "bframes=3:b-adapt=0"})
ONE_KEYFRAME = ("libx264", {"g": "999", "sc_threshold": "0"})
VP9 = ("libvpx-vp9", {"g": "40", "deadline": "realtime", "cpu-used": "8"})
X265 = "log-level=none:keyint=40:scenecut=0:b-adapt=0:bframes=7:rc-lookahead=10:pools=none"
KINDS = {
    "h264.mp4": H264,
    "open-gop.mkv": ("libx264", {"g": "40", "x264-params": "open-gop=1:b-adapt=0:scenecut=0"}),
    "live.mp4": ("libx264", {"g": "20", "x264-params": "intra-refresh=1:scenecut=0"}),
    "hevc.mov": ("libx265", {"preset": "ultrafast", "x265-params": X265}),
    "vp9.webm": VP9,
    "h264.ts": H264,
    "h264.avi": H264,
    "mpeg4.avi": ("mpeg4", {"g": "40"}),
    "mpeg2.mpg": ("mpeg2video", {"g": "12", "bf": "2"}),
    "h264.flv": H264,
    "moving.gif": ("gif", {}),
}


def numbered(number, size=(128, 64)):
    picture = Image.new("L", (BITS, 2))
    picture.putdata([255 * (number >> bit & 1) for bit in range(BITS)] + [128] * BITS)
    picture = picture.resize(size, Image.Resampling.NEAREST)
    # Without some noise, a frame would be too few bytes to damage a part of it.
    picture.paste(Image.frombytes("L", (32, 16), Random(number).randbytes(512)), (0, size[1] - 16))
    return picture


def make(path, encoder=H264, times=None, size=(128, 64), options=None, prepare=None):
    """By default ten seconds, at ten frames a second."""
    codec, settings = encoder
    with av.open(f"file:{path}", "w", options=options or {}) as container:
        stream = container.add_stream(codec, 10, settings, width=size[0], height=size[1])
        stream.codec_context.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
        stream.codec_context.thread_count = 1  # for the same bytes on every machine
        if prepare:
            prepare(stream)
        for number, tenth in enumerate(range(100) if times is None else times):
            frame = av.VideoFrame.from_image(numbered(number, size))
            frame.pts, frame.time_base = tenth, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def number_in(path, turn=None):
    with Image.open(path) as picture:
        upright = picture if turn is None else picture.transpose(turn)
        cells = upright.convert("L").resize((BITS, 2), Image.Resampling.BOX)
    return sum((cells.getpixel((bit, 0)) > 190) << bit for bit in range(BITS))


@pytest.fixture
def zero(tmp_path):
    return Scratch(tmp_path, {"ZERO_NO_AUTOSTART": "1"})


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make(tmp_path_factory.mktemp("clip") / "clip.mp4", options={"movflags": "faststart"})


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Gives the video of one of `KINDS`, which is encoded once and must not be changed."""
    folder = tmp_path_factory.mktemp("kinds")
    return functools.cache(lambda name: make(folder / name, KINDS[name]))


def seen(zero, *words):
    """Each picture's stated time in tenths of a second, and the number that it shows."""
    pictures = zero.data("video", *words)["pictures"]
    return [(round(each["time"] * 10), number_in(each["path"])) for each in pictures]


def frames(*numbers):
    return [(number, number) for number in numbers]


@pytest.mark.parametrize("name", KINDS)
def test_pictures_show_the_time_that_they_state(zero, made, name, monkeypatch):
    video = made(name)
    for whole in (probe.WHOLE_READ_BYTES, 0):
        monkeypatch.setattr(probe, "WHOLE_READ_BYTES", whole)
        exact = seen(zero, video, "--at", "7.95,0,0:03.9", "--at", "4,4.1,3.8,6.2,10")
        assert exact == frames(79, 0, 39, 40, 41, 38, 62, 99)
        spread = seen(zero, video)
        assert spread == frames(*(tenth for tenth, _ in spread))
        assert [int((tenth + 0.5) * 12 / 100) for tenth, _ in spread] == list(range(12))
        assert zero.zero("video", video, "--every", "1.3").stderr == ""


def test_a_stream_with_no_timestamps(zero):
    video = make(zero.folder / "raw.h264")
    assert seen(zero, video, "--at", "0,4.3,9.9") == frames(0, 43, 99)


def test_a_part_of_the_video(zero, clip):
    assert seen(zero, clip, "--every", "2.5") == frames(0, 25, 50, 75)
    assert seen(zero, clip, "--every", ".1", "--from", "3.7", "--to", "4") == frames(37, 38, 39, 40)
    assert seen(zero, clip, "--frames", "2", "--from", "0:05", "--to", "7") == frames(55, 65)


def test_spread_pictures_move_to_or_towards_a_keyframe(zero, clip):
    assert seen(zero, clip, "--frames", "3") == frames(3, 40, 80)


@pytest.mark.parametrize(
    ("degrees", "mirrored", "back"),
    [
        (90, False, "ROTATE_270"),
        (-90, False, "ROTATE_90"),
        (180, False, "ROTATE_180"),
        (0, True, "FLIP_LEFT_RIGHT"),
    ],
)
@pytest.mark.skipif(av.__version__.startswith("15."), reason="PyAV 15 cannot write a rotation")
def test_a_phones_video_is_upright(zero, degrees, mirrored, back):
    video = make(
        zero.folder / "phone.mp4",
        times=range(15),
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    [picture] = zero.data("video", video, "--at", "1.3")["pictures"]
    assert number_in(picture["path"], Image.Transpose[back]) == 13


def test_pictures_are_sized_for_a_model_and_have_square_pixels(zero):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    video = make(zero.folder / "wide.mp4", times=[0], size=(1600, 400), prepare=widen)
    with Image.open(zero.data("video", video)["pictures"][0]["path"]) as picture:
        assert picture.size == (1568, 196)


def test_a_screen_recording_that_mostly_stands_still(zero):
    times = [0, *range(300, 320), 900]
    video = make(zero.folder / "screen.mp4", ONE_KEYFRAME, times)
    assert seen(zero, video, "--at", "29.9,30.5,80") == [(0, 0), (305, 6), (319, 20)]
    assert "(still on screen at 1:20.000)" in zero.ok("video", video, "--at", "80")
    spread = seen(zero, video)
    assert [times[number] for _, number in spread] == [tenth for tenth, _ in spread]
    assert len(set(spread)) == 12
    assert (spread[0], spread[-1]) == ((0, 0), (900, 21))


def test_a_webm_with_no_duration(zero):
    video = make(zero.folder / "live.webm", VP9, options={"live": "1"})
    with av.open(video) as container:
        assert container.duration is None
    assert seen(zero, video, "--every", "4.5") == frames(0, 45, 90)


def test_a_clip_with_fewer_frames_than_asked_for(zero):
    video = make(zero.folder / "short.mp4", times=range(3))
    assert seen(zero, video) == frames(0, 1, 2)
    assert "fewer frames than the 12" in zero.zero("video", video).stderr


def test_a_video_that_was_trimmed_without_encoding_it_again(zero):
    video = make(zero.folder / "trimmed.mp4", times=range(-15, 85))
    assert seen(zero, video, "--at", "0,3") == [(0, 15), (30, 45)]


@pytest.mark.parametrize("whole", [0, probe.WHOLE_READ_BYTES])
@pytest.mark.parametrize("name", ["h264.mp4", "vp9.webm", "mpeg4.avi", "h264.ts", "moving.gif"])
def test_a_cut_off_file_gives_what_can_be_read_and_says_so(
    zero, clip, made, name, whole, monkeypatch
):
    monkeypatch.setattr(probe, "WHOLE_READ_BYTES", whole)
    video = zero.folder / name
    data = (clip if name == "h264.mp4" else made(name)).read_bytes()
    video.write_bytes(data[: len(data) * 4 // 5 | 1])
    spread = seen(zero, video)
    assert spread == frames(*(tenth for tenth, _ in spread))
    assert len(spread) == 12
    reply = zero.zero("video", video, "--at", "1,9.9")
    assert (reply.code, len(reply.stdout.splitlines())) == (0, 1)
    assert "is cut off" in reply.stderr
    assert "is cut off at" in zero.fails("video", video, "--at", "9.9")


def overwritten(video, copy, tenth):
    """A copy in which the second half of the frame at a time is zeros."""
    data = bytearray(video.read_bytes())
    with av.open(video) as container:
        packet = next(p for p in container.demux() if p.pts * p.time_base == Fraction(tenth, 10))
        start = data.index(bytes(packet), packet.pos)
    half = packet.size // 2
    data[start + half : start + 2 * half] = bytes(half)
    copy.write_bytes(data)
    return copy


@pytest.mark.parametrize("cores", [1, 4])
@pytest.mark.parametrize("name", ["h264.mp4", "mpeg4.avi"])
def test_pictures_that_are_drawn_from_a_damaged_frame_say_so(zero, made, name, cores, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    video = overwritten(made(name), zero.folder / name, 40)
    reply = zero.zero("video", video, "--at", "1,3.5,4.5,7.5,9")
    marked = ["may be wrong" in line for line in reply.stdout.splitlines()]
    assert marked == [False, False, True, True, False]
    assert "damaged, so its pictures at 0:04.500, 0:07.500 may be wrong" in reply.stderr
    assert seen(zero, video, "--at", "3.5,9") == frames(35, 90)


@pytest.mark.parametrize("name", ["vp9.webm", "open-gop.mkv", "h264.ts"])
def test_no_picture_is_wrong_without_a_word_when_a_part_of_the_file_is_lost(zero, made, name):
    data = made(name).read_bytes()
    middle, lost = len(data) // 2, len(data) // 10
    (zero.folder / name).write_bytes(data[:middle] + b"\xff" * lost + data[middle + lost :])
    reply = zero.zero("video", name, "--every", "0.5", "--json").envelope
    pictures = reply["data"]["pictures"]
    wrong = [each for each in pictures if number_in(each["path"]) != round(each["asked"] * 10)]
    assert wrong
    assert all(each["damaged"] for each in wrong)
    assert not pictures[0]["damaged"]
    assert "is damaged" in " ".join(reply["warnings"])


def test_a_gif_is_doubtful_from_its_damage_to_its_end(zero, made):
    data = bytearray(made("moving.gif").read_bytes())
    with av.open(made("moving.gif")) as container:
        packet = list(container.demux())[50]
    end = packet.pos + packet.size - 2  # the last block of its pixels ends here
    data[end - 8 : end] = b"\xff" * 8
    (zero.folder / "bad.gif").write_bytes(data)
    pictures = zero.data("video", "bad.gif", "--at", "4.9,5,9")["pictures"]
    assert [each["damaged"] for each in pictures] == [False, True, True]


def test_a_video_whose_decoder_cannot_be_opened(zero, made):
    data = bytearray(made("hevc.mov").read_bytes())
    parameters = data.index(b"hvcC") + 4 + 23
    data[parameters : parameters + 8] = b"\xff" * 8
    (zero.folder / "bad.mov").write_bytes(data)
    assert "No frame of bad.mov can be decoded" in zero.fails("video", "bad.mov")


def test_an_animated_webp(zero):
    video = zero.folder / "moving.webp"
    first, *rest = map(numbered, range(30))
    first.save(video, save_all=True, append_images=rest, duration=[100] * 20 + [1000] + [0] * 9)
    assert seen(zero, video, "--at", "0,1.3,2.9,3.5") == [(0, 0), (13, 13), (20, 20), (35, 26)]
    assert len(set(seen(zero, video))) == 12
    assert "ends at 0:03.900" in zero.fails("video", video, "--at", "5")
    data = video.read_bytes()
    video.write_bytes(data[: len(data) // 2])
    assert seen(zero, video, "--at", "0.5") == frames(5)
    assert "is cut off" in zero.zero("video", video).stderr
    video.write_bytes(data[:40])
    assert "no frame" in zero.fails("video", video)


def test_bad_input_is_refused_with_the_cause(zero, clip):
    with wave.open(str(zero.folder / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    (zero.folder / "notes.txt").write_text("Some words.\n" * 500)
    (zero.folder / "empty.mp4").touch()
    for words, cause in [
        (["missing.mp4"], "does not exist"),
        (["."], "not a file"),
        (["sound.wav"], "only sound"),
        (["notes.txt"], "no video"),
        (["empty.mp4"], "cannot be read as a video"),
        ([clip, "--at", "1,10.5"], "0:10.500 is past the end: the video ends at 0:10.000"),
        ([clip, "--from", "1:00"], "past the end"),
        ([clip, "--to", "1:00"], "past the end"),
        ([clip, "--from", "5", "--to", "2"], "later than"),
        ([clip, "--at", "1:75"], "not a time"),
        ([clip, "--at", "-1"], "not a time"),
        ([clip, "--at", "1", "--every", "1"], "do not go together"),
        ([clip, "--frames", "0"], "more than 0"),
        ([clip, "--every", "0"], "more than 0"),
        ([clip, "--every", "0.000001"], "at most"),
        ([clip, "--out", "notes.txt"], "Cannot save"),
    ]:
        assert cause in zero.fails("video", *words)
    assert list((zero.root / "tmp").iterdir()) == []


def test_the_executable_needs_no_hub_and_draws_a_bar_only_on_a_terminal(zero, clip):
    (zero.folder / "a:b 100%d é.mp4").write_bytes(clip.read_bytes())
    screen, terminal = pty.openpty()
    process = zero.popen("video", "a:b 100%d é.mp4", "--out", "new/place", stderr=terminal)
    lines = process.communicate()[0].splitlines()
    os.close(terminal)
    assert b"/12 pictures" in os.read(screen, 4096)
    os.close(screen)
    paths = [Path(line.split()[1]) for line in lines]
    assert paths == sorted((zero.folder / "new/place").iterdir())
    assert len(paths) == 12
    output, errors = zero.popen("video", clip, "--json").communicate()
    assert (json.loads(output)["data"]["duration"], errors) == (10, "")


@given(st.integers(0, 10**8))
def test_a_printed_time_reads_back(milliseconds):
    assert parse_time(show_time(milliseconds / 1000)) == pytest.approx(milliseconds / 1000)


@given(st.dictionaries(st.integers(0, 99), st.booleans(), min_size=1), st.integers(1, 20))
def test_spread_frames_are_distinct_and_as_many_as_can_be(keyed, count):
    every, keys = sorted(keyed), sorted(frame for frame in keyed if keyed[frame])
    times = [(slot + 0.5) * 100 / count for slot in range(count)]
    chosen = frame_selection.spread(every, keys, times, (0, 100))
    assert len(chosen) == min(count, len(every))
    assert set(chosen) <= set(every)
    assert all(a < b for a, b in pairwise(chosen))


def test_a_title_that_is_not_utf8_is_no_obstacle(zero, tmp_path):
    def name(stream):
        stream.container.metadata["title"] = "cafX"

    path = make(tmp_path / "titled.mp4", times=range(3), prepare=name)
    path.write_bytes(path.read_bytes().replace(b"cafX", "café".encode("latin-1")))
    (line,) = zero.ok("video", path, "--at", "0.2").splitlines()
    assert number_in(line.split(maxsplit=1)[1]) == 2
