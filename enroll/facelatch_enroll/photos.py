"""Reading photos as phones, scanners and HR systems save them."""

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
# A face that matters is an eighth of the picture or more, so this leaves it as many pixels as an engine uses.
WORKING_SIDE_PX = 1000
# Named, so that a file never reaches a decoder that runs another program, as PostScript's does.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")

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
            return _bgr(ImageOps.exif_transpose(_reduced(photo)))
    except Pillow.DecompressionBombError:
        raise Unusable(f"the photo has over {MAX_PIXELS // 10**6} megapixels; save it smaller") from None
    except UnidentifiedImageError:
        raise Unusable(_why_unidentified(path)) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise Unusable(getattr(error, "strerror", None) or f"the photo is damaged ({error})") from None


def _known_formats() -> list[str]:
    Pillow.init()
    return [name for name in FORMATS if name in Pillow.OPEN]


def _reduced(photo: Pillow.Image) -> Pillow.Image:
    """Shrunk by a whole factor, which is cheap. A JPEG is even decoded at a fraction of its size."""
    factor = max(max(photo.size) // WORKING_SIDE_PX, 1)
    photo.draft(None, (max(photo.width // factor, 1), max(photo.height // factor, 1)))
    if photo.mode.startswith("I"):
        # Pillow would clip 16-bit grey to white.
        values = np.asarray(ImageOps.exif_transpose(photo))
        photo = Pillow.fromarray(cv2.convertScaleAbs(values, alpha=255 / max(int(values.max()), 255)))
    elif photo.mode in ("1", "P", "PA") or "transparency" in photo.info:
        photo = photo.convert("RGBA")
    factor = max(photo.size) // WORKING_SIDE_PX
    return photo.reduce(factor) if factor > 1 else photo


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
