"""Synthetic clips for testing liveness: pictures held up to the door, and real visits in other conditions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facelatch_models.faces import Floats, Image

FPS = 10
BEZEL_GREY = 18
SENSOR_NOISE = 1.5


@dataclass(frozen=True)
class Hold:
    """How a picture is held.

    `size` is its share of the view's width and height. `place` runs from -1 to 1 across and down, between the
    places where it touches the view's sides. `keystone` turns it about its upright axis. `shake_px` is the
    reach of the hand's tremor and drift; 0 is a stand.
    """

    size: float = 1.0
    place: tuple[float, float] = (0.0, 0.0)
    bezel_px: int = 0
    tilt_deg: float = 0.0
    keystone: float = 0.0
    gain: float = 1.0
    shake_px: float = 4.0


def random_hold(random: np.random.Generator, filling: bool, shaking: bool) -> Hold:
    """Often plain, since a bezel, a tilt or a glare only makes a picture easier to tell."""

    def sometimes(low: float, high: float, usual: float = 0.0) -> float:
        return random.uniform(low, high) if random.random() < 0.4 else usual

    shake_px, gain = random.uniform(2, 8) if shaking else 0.0, sometimes(1, 1.3, usual=1)
    if filling:
        return Hold(sometimes(1, 1.1, usual=1), gain=gain, shake_px=shake_px)
    place, bezel_px = (sometimes(-1, 1), sometimes(-1, 1)), round(sometimes(4, 16))
    tilt_deg, keystone = sometimes(-10, 10), sometimes(-0.08, 0.08)
    return Hold(random.uniform(0.6, 0.9), place, bezel_px, tilt_deg, keystone, gain, shake_px)


def held_up(pictures: Iterable[Image], scene: Image, hold: Hold, seed: int = 0) -> Iterator[Image]:
    """What the door's camera sees while `pictures` play on a flawless screen in front of `scene`."""
    random = np.random.default_rng(seed)
    height, width = scene.shape[:2]
    half = np.array([width, height]) / 2
    centre = half * (1 + np.array(hold.place) * max(1 - hold.size, 0))
    reach = half * hold.size
    noise = random.normal(0, SENSOR_NOISE, (2 * height, width, 3)).round().astype(np.int16)
    for picture, (dx, dy, roll) in zip(pictures, _tremor(random), strict=False):
        frame = scene.copy()
        moved = centre + hold.shake_px * np.array([dx, dy])
        angle_deg = hold.tilt_deg + hold.shake_px * roll / 10
        if hold.bezel_px:
            bezel = _corners(moved, reach + hold.bezel_px, angle_deg, hold.keystone)
            cv2.fillConvexPoly(frame, bezel.round().astype(np.int32), (BEZEL_GREY,) * 3, cv2.LINE_AA)
        own_half = np.array(picture.shape[1::-1]) / 2
        warp = cv2.getPerspectiveTransform(
            _corners(own_half, own_half, 0, 0), _corners(moved, reach, angle_deg, hold.keystone)
        )
        # A picture that fills the view has no visible edge, however it shakes.
        border = cv2.BORDER_REFLECT if hold.size >= 1 else cv2.BORDER_TRANSPARENT
        cv2.warpPerspective(exposed(picture, hold.gain), warp, (width, height), frame, borderMode=border)
        grain = noise[random.integers(height) :][:height]
        yield np.asarray(cv2.add(frame, grain, dtype=cv2.CV_8U), np.uint8)


def painted_out(portrait: Image) -> Image:
    """A portrait's background: the middle, where the sitter is, is blurred to nothing."""
    width = portrait.shape[1]
    background, middle = portrait.copy(), np.s_[:, width // 4 : 3 * width // 4]
    background[middle] = cv2.blur(portrait, (width // 4, width // 4))[middle]
    return background


def exposed(frame: Image, gain: float | tuple[float, float, float] = 1.0, gamma: float = 1.0) -> Image:
    """The frame in other light. Three gains are for blue, green and red."""
    curve = 255 * (np.arange(256)[:, None, None] / 255) ** gamma * np.broadcast_to(gain, 3)
    return np.asarray(cv2.LUT(frame, curve.round().clip(0, 255).astype(np.uint8)), np.uint8)


def colourless(frame: Image) -> Image:
    """A rough stand-in for a night camera, whose infrared falls mostly in the red channel."""
    return np.repeat(frame[..., 2:], 3, axis=2)


def nudged(frame: Image, dx: float, dy: float, angle_deg: float = 0.0) -> Image:
    height, width = frame.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle_deg, 1.0) + np.array(
        [[0, 0, dx], [0, 0, dy]]
    )
    return np.asarray(
        cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE), np.uint8
    )


def with_people_behind(frames: Iterable[Image], person: Image, sides: Sequence[int]) -> Iterator[Image]:
    """Swaying cut-outs of `person`, a head-and-shoulders photo, at the view's left (0) or right (1)."""
    for index, frame in enumerate(frames):
        height, width = frame.shape[:2]
        size = (width // 4, height // 2)
        figure = cv2.resize(person, size, interpolation=cv2.INTER_AREA)
        outline = np.zeros(size[::-1], np.uint8)
        cv2.ellipse(outline, ((size[0] / 2, size[1] * 0.35), (size[0] * 0.6, size[1] * 0.6), 0), (1,), -1)
        cv2.ellipse(outline, ((size[0] / 2, size[1]), (size[0], size[1] * 0.9), 0), (1,), -1)
        crowded = frame.copy()
        for side in sides:
            left = side * (width - size[0] - 16) + round(8 + 8 * np.sin((0.5 + 0.3 * side) * index))
            cv2.copyTo(figure, outline, crowded[height // 4 :, left:][: size[1], : size[0]])
        yield crowded


CONDITIONS: dict[str, Callable[[Image], Image]] = {
    "exposure × 0.5": lambda frame: exposed(frame, 0.5),
    "exposure × 1.6": lambda frame: exposed(frame, 1.6),
    "gamma 0.6": lambda frame: exposed(frame, gamma=0.6),
    "gamma 1.5": lambda frame: exposed(frame, gamma=1.5),
    "warm light": lambda frame: exposed(frame, (0.75, 0.95, 1.15)),
    "cold light": lambda frame: exposed(frame, (1.15, 1.0, 0.8)),
    "no colour": colourless,
    "nudged 5 px": lambda frame: nudged(frame, 4, -3),
    "nudged 20 px and 2°": lambda frame: nudged(frame, -16, 12, 2),
}


def _tremor(random: np.random.Generator) -> Iterator[Floats]:
    """Shifts across and down and a roll, each within ±1: a slow drift with a little jitter on top."""
    hertz, phase = random.uniform(0.3, 1.2, 3), random.uniform(0, 2 * np.pi, 3)
    while True:
        phase += 2 * np.pi * hertz / FPS
        yield (0.85 * np.sin(phase) + random.uniform(-0.15, 0.15, 3)).astype(np.float32)


def _corners(centre: Floats, reach: Floats, angle_deg: float, keystone: float) -> Floats:
    signs = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    across, down = (signs * reach).T
    turned = (across + 1j * down * (1 + keystone * signs[:, 0])) * np.exp(1j * np.radians(angle_deg))
    return (np.stack([turned.real, turned.imag], axis=1) + centre).astype(np.float32)
