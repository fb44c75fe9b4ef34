"""Reading photos as phones, scanners and HR systems save them."""

import re
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps, UnidentifiedImageError

from facelatch_enroll.errors import Unusable
from facelatch_models.faces import Image

with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()

MAX_BYTES = 100_000_000
MAX_PIXELS = 110_000_000
# A face that matters is an eighth of the picture or more, and no engine looks closer than this allows.
WORKING_SIDE_PX = 1600
# Named, so that a file never reaches a decoder that runs another program, as PostScript's does.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
LITTER = {"thumbs.db", "desktop.ini", "__macosx"}

# Pillow only warns up to twice its limit; `read_photo` refuses instead.
Pillow.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("ignore", Pillow.DecompressionBombWarning)


def read_photo(path: Path) -> Image:
    """Upright, in B, G, R, and no larger than is of use. The content decides the format, not the name."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Unusable(f"the file is over {MAX_BYTES // 10**6} MB; save it smaller")
        with Pillow.open(path, formats=_known_formats()) as photo:
            if photo.width * photo.height > MAX_PIXELS:
                raise Pillow.DecompressionBombError
            if photo.mode.startswith("I"):
                return _bgr(_eight_bits(ImageOps.exif_transpose(photo)))
            # A JPEG is then decoded at a fraction of its size, in a fraction of the time and memory.
            photo.thumbnail((WORKING_SIDE_PX, WORKING_SIDE_PX), Pillow.Resampling.BILINEAR, reducing_gap=1.0)
            return _bgr(ImageOps.exif_transpose(photo))
    except Pillow.DecompressionBombError:
        raise Unusable(f"the photo has over {MAX_PIXELS // 10**6} megapixels; save it smaller") from None
    except UnidentifiedImageError:
        raise Unusable(_why_unidentified(path)) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise Unusable(getattr(error, "strerror", None) or f"the photo is damaged ({error})") from None


def files_in(folder: Path) -> list[Path]:
    """In natural order (2 before 10), without hidden files and what desktops leave behind."""
    return [path for path in _entries(folder) if path.is_file()]


def people_folders(folder: Path) -> dict[str, list[Path]]:
    """The files in each subfolder, by the subfolder's name."""
    return {path.name: files_in(path) for path in _entries(folder) if path.is_dir()}


def _entries(folder: Path) -> list[Path]:
    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"([0-9]+)", path.name.casefold())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    shown = (path for path in folder.iterdir() if path.name[0] != "." and path.name.casefold() not in LITTER)
    return sorted(sorted(shown), key=natural)


def _known_formats() -> list[str]:
    Pillow.init()
    return [name for name in FORMATS if name in Pillow.OPEN]


def _eight_bits(photo: Pillow.Image) -> Pillow.Image:
    """Pillow clips 16-bit grey to white where it ought to scale it."""
    values = np.asarray(photo, np.float32)
    scaled = Pillow.fromarray((values * (255 / max(values.max(), 255))).astype(np.uint8))
    scaled.thumbnail((WORKING_SIDE_PX, WORKING_SIDE_PX))
    return scaled


def _bgr(photo: Pillow.Image) -> Image:
    if photo.has_transparency_data:
        photo = Pillow.alpha_composite(Pillow.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    return np.asarray(cv2.cvtColor(np.asarray(photo.convert("RGB")), cv2.COLOR_RGB2BGR), np.uint8)


def _why_unidentified(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(12)
    if head[4:] in (b"ftypheic", b"ftypheix", b"ftypmif1") and "HEIF" not in Pillow.OPEN:
        return "this is a HEIC photo; install pillow-heif (the `heic` extra), or save it as JPEG"
    return (
        "this is not a photo that can be read; use JPEG, PNG, HEIC, WebP or TIFF"
        if head
        else "the file is empty"
    )
