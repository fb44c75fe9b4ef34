"""A video, a folder of pictures or one picture, for replay and as a stand-in for a camera."""

import math
import time
from collections.abc import Generator, Iterator
from itertools import count, repeat
from pathlib import Path

import cv2
import numpy as np

from facelatch.errors import Problem
from facelatch_enroll.folders import files_in
from facelatch_models.faces import Image

DEFAULT_FPS = 10.0
STILLS = {".jpg", ".jpeg", ".png", ".pgm", ".ppm", ".bmp", ".webp", ".tif", ".tiff"}


def clip(
    path: Path, fps: float | None = None, seconds: float | None = None
) -> Generator[tuple[float, Image]]:
    """Each frame with its offset in seconds. One picture is held for `seconds`; anything else is cut there."""
    frames: Iterator[Image]
    if path.is_dir():
        pictures = [file for file in files_in(path) if file.suffix.lower() in STILLS]
        if not pictures:
            raise Problem(f"{path} holds no pictures")
        frames = map(_picture, pictures)
    elif path.suffix.lower() in STILLS:
        frames = repeat(_picture(path)) if seconds else iter([_picture(path)])
    else:
        video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
        own_fps = video.get(cv2.CAP_PROP_FPS)
        fps, frames = fps or (own_fps if 0 < own_fps <= 240 else None), _video_frames(video, path)
    for index in count():
        offset = index / (fps or DEFAULT_FPS)
        if offset >= (seconds or math.inf) or (frame := next(frames, None)) is None:
            return
        yield offset, frame


class Recording:
    """Plays in real time, and starts again at its end."""

    is_recording = True

    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames, self._started = clip(path, seconds=math.inf), time.monotonic()

    def read(self) -> tuple[Image, float]:
        entry = next(self._frames, None)
        if entry is None:
            self._frames, self._started = (
                clip(self._path, seconds=math.inf),
                time.monotonic() + 1 / DEFAULT_FPS,
            )
            entry = next(self._frames)
        time.sleep(max(self._started + entry[0] - time.monotonic(), 0))
        return entry[1], 0.0

    def skip(self) -> None:
        self.read()

    def compensate(self, stops: float) -> None:
        """A recording's exposure is what it is."""

    def close(self) -> None:
        self._frames.close()


def _picture(path: Path) -> Image:
    picture = cv2.imread(str(path))
    if picture is None:
        raise Problem(f"{path} is not a picture that can be read")
    return np.asarray(picture, np.uint8)


def _video_frames(video: cv2.VideoCapture, path: Path) -> Iterator[Image]:
    try:
        good, frame = video.read()
        if not good:
            raise Problem(f"{path} is not a video that can be read")
        while good:
            yield np.asarray(frame, np.uint8)
            good, frame = video.read()
    finally:
        video.release()
