import av
import pytest
from av.video.reformatter import VideoReformatter
from PIL import Image

from zero_video import pictures
from zero_video.tone_mapping import HLG, PQ
from zero_video.video_file import PYAV_MAJOR


@pytest.mark.skipif(PYAV_MAJOR < 18, reason="its frames do not name their transfer function")
@pytest.mark.parametrize(
    ("transfer", "stored", "shown"),
    [
        # FFmpeg's own conversions of that red, and the standard's levels for white, which
        # leave room for highlights.
        (PQ, (119, 73, 54), (200, 30, 30)),
        (HLG, (153, 54, 32), (200, 30, 30)),
        (PQ, (148, 148, 148), (240, 240, 240)),
        (HLG, (191, 191, 191), (240, 240, 240)),
        (1, (119, 73, 54), (119, 73, 54)),
    ],
)
def test_an_hdr_frame_keeps_its_colours(tmp_path, transfer, stored, shown):
    frame = av.VideoFrame.from_image(Image.new("RGB", (32, 32), stored))
    frame = frame.reformat(format="yuv444p10le")
    frame.color_trc = transfer
    pictures.save(frame, 1, tmp_path / "a.jpg", VideoReformatter())
    with Image.open(tmp_path / "a.jpg") as saved:
        assert saved.getpixel((9, 9)) == pytest.approx(shown, abs=12)
