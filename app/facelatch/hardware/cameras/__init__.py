"""Every source of pictures behind one small interface. Importing this loads no camera library."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from facelatch.config import CameraSection
from facelatch.errors import Problem

if TYPE_CHECKING:
    from facelatch_models.faces import Image

NO_CAMERA = "none"
PICAMERA = "picamera"
READ_TIMEOUT_S = 3
PICAMERA_MISSING = (
    "picamera2 and libcamera cannot be imported; install python3-picamera2 with apt, "
    "and make the virtual environment with --system-site-packages"
)

# OpenCV reads these once, when it loads. Its own messages would only repeat ours, with the URL's password.
os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(READ_TIMEOUT_S))


class Camera(Protocol):
    """Opened by its constructor. Any failure is a `Problem`, after which it is closed and opened anew."""

    is_recording: bool

    def read(self) -> tuple["Image", float]:
        """Wait for the next frame. Also returns how many seconds old it already is."""

    def skip(self) -> None:
        """Let one frame go by, as cheaply as this camera allows."""

    def compensate(self, stops: float) -> None:
        """Brighten or darken the automatic exposure, if this camera can."""

    def close(self) -> None: ...


def is_stream(source: str) -> bool:
    return source.lower().startswith(("rtsp://", "rtsps://"))


def shown_source(source: str) -> str:
    """Without the password or token that a URL may hold."""
    return re.sub(r"(?<=://).*@|\?.*", "", source) if "://" in source else source


def check_present(source: str) -> None:
    """A quick look, which opens nothing."""
    if source == PICAMERA:
        if not find_spec("picamera2") or not find_spec("libcamera"):
            raise Problem(PICAMERA_MISSING)
    elif source.isdigit():
        if Path("/sys/class").is_dir() and not Path(f"/dev/video{source}").exists():
            raise Problem(f"there is no camera at /dev/video{source}; plug one in, or choose another source")
    elif source != NO_CAMERA and not is_stream(source) and not (source and Path(source).exists()):
        raise Problem(
            f"there is no camera at {shown_source(source)}; "
            "give picamera, a webcam's number or device, an RTSP URL, a video, a folder or none"
        )


def open_camera(settings: CameraSection) -> Camera:
    source = settings.source
    check_present(source)
    if source == PICAMERA:
        from facelatch.hardware.cameras.picamera import PiCamera

        return PiCamera(settings)
    from facelatch.hardware.cameras import opencv, recordings

    if is_stream(source):
        return opencv.Stream(source)
    if source.isdigit() or Path(source).is_char_device():
        return opencv.Webcam(settings)
    return recordings.Recording(Path(source))
