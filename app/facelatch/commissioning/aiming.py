"""The camera's view drawn in a terminal, with advice on where to point it."""

import cv2
import numpy as np
from rich.color import Color
from rich.style import Style
from rich.text import Text

from facelatch.terminal.requests import View
from facelatch_models.faces import Image

# The scene check needs to see the room beside and above the head, by this many face widths.
ROOM_AROUND_HEAD = 0.5
GOOD, POOR = (0, 220, 0), (0, 160, 255)
SHADES = " .:-=+*#%@"


def advice(view: View) -> str:
    if not view.faces:
        return "No face in view. Stand where people will stand."
    (x, y, width, height), flaw = view.faces[0].box, view.faces[0].advice
    rows, columns = _picture(view).shape[:2]
    margin = ROOM_AROUND_HEAD * width
    if flaw:
        return f"Not yet: {flaw}."
    if width + 2 * margin > columns or height + margin > rows:
        return "Too close: the door needs to see the room around the head."
    for cut_off, move in (
        (y < margin, "Tilt the camera up."),
        (y + height > rows, "Tilt the camera down."),
        (x < margin, "Turn the camera towards the left of this picture."),
        (x + width > columns - margin, "Turn the camera towards the right of this picture."),
    ):
        if cut_off:
            return move
    return f"Good: the face is {width:.0f} pixels wide, well lit, with room around it."


def drawing(view: View, columns: int, lines: int, *, colour: bool) -> Text:
    """Each character shows two pixels, one above the other; without colour, one shade of grey."""
    picture = _picture(view)
    scale = min(columns / picture.shape[1], 2 * lines / picture.shape[0])
    size = max(int(picture.shape[1] * scale), 1), max(int(picture.shape[0] * scale) // 2, 1) * 2
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    for face in view.faces:
        cv2.rectangle(small, [round(side * scale) for side in face.box], POOR if face.advice else GOOD)
    text = Text(no_wrap=True)
    for upper, lower in zip(small[::2, :, ::-1].tolist(), small[1::2, :, ::-1].tolist(), strict=True):
        for top, bottom in zip(upper, lower, strict=True):
            if colour:
                text.append("▀", Style.from_color(Color.from_rgb(*top), Color.from_rgb(*bottom)))
            else:
                text.append(SHADES[sum(top + bottom) * len(SHADES) // (6 * 256)])
        text.append("\n")
    return text


def _picture(view: View) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(view.jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)
