"""Reading photos as phones, scanners and HR systems save them."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, ImageOps, UnidentifiedImageError
from PIL import Image as Pillow

from facelatch_enroll import photo_limits
from facelatch_enroll.errors import Unusable
from facelatch_models.faces import Image

with suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()

# Above this, photos are decoded one at a time, however many threads are reading.
LARGE_PIXELS = 4_000_000
COPIED_PIXELS = 13_000_000
BAND_PX = 64
# A face that matters is an eighth of the picture or more, so this leaves it as many pixels as an engine uses.
WORKING_SIDE_PX = 1000
# Named, so that a file never reaches a decoder that runs another program, as PostScript's does.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
# Pillow reserves eight bytes a pixel merely to open a WebP, and says only this if it cannot have them.
NO_WEBP_DECODER = "could not create decoder object"

# Pillow only warns up to twice its limit; `read_photo` refuses instead.
Pillow.MAX_IMAGE_PIXELS = photo_limits.MAX_PIXELS
warnings.simplefilter("ignore", Pillow.DecompressionBombWarning)

_decoding_large = threading.Lock()


def read_photo(path: Path) -> Image:
    """Upright, in B, G, R, and no larger than is of use. The content decides the format, not the name."""
    try:
        if path.stat().st_size > photo_limits.MAX_BYTES:
            raise Unusable(f"the file is over {photo_limits.MAX_BYTES // 10**6} MB; save it smaller")
        with Pillow.open(path, formats=_known_formats()) as photo:
            photo_limits.check_size(photo, path)
            with _decoding_large if _is_decoded_large(photo) else nullcontext():
                return _bgr(ImageOps.exif_transpose(_reduced(photo)))
    except Pillow.DecompressionBombError:
        raise photo_limits.too_many_pixels() from None
    except MemoryError:
        raise Unusable("there is too little memory for this photo; save it smaller") from None
    except UnidentifiedImageError:
        raise Unusable(_why_unidentified(path)) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, cv2.error) as error:
        if str(error) == NO_WEBP_DECODER:
            raise Unusable("the WebP is damaged, or too large for the memory here; save it smaller") from None
        raise Unusable(getattr(error, "strerror", None) or f"the photo is damaged ({error})") from None


def _known_formats() -> list[str]:
    Pillow.init()
    return [name for name in FORMATS if name in Pillow.OPEN]


def _is_decoded_large(photo: Pillow.Image) -> bool:
    return photo.width * photo.height > LARGE_PIXELS and not photo_limits.is_ordinary_jpeg(photo)


def _reduced(photo: Pillow.Image) -> Pillow.Image:
    """Shrunk by a whole factor, which is cheap. A JPEG is even decoded at a fraction of its size."""
    factor = max(max(photo.size) // WORKING_SIDE_PX, 1)
    photo.draft(None, (max(photo.width // factor, 1), max(photo.height // factor, 1)))
    if photo.format in ("WEBP", "HEIF") and photo.width * photo.height > COPIED_PIXELS:
        return _reduced_without_copies(photo, factor)
    photo.load()
    factor = max(max(photo.size) // WORKING_SIDE_PX, 1)
    # A band at a time, because a change of mode, or shrinking with transparency, makes a copy.
    bands = [_plain(band).reduce(factor) for band in _bands(photo, BAND_PX * factor)]
    small = Pillow.new(bands[0].mode, (bands[0].width, sum(band.height for band in bands)))
    for number, band in enumerate(bands):
        small.paste(band, (0, number * BAND_PX))
    if small.mode == "I":
        # Pillow would clip 16-bit grey to white.
        values = np.asarray(small)
        small = Pillow.fromarray(cv2.convertScaleAbs(values, alpha=255 / max(int(values.max()), 255)))
    return _turned_like(photo, small)


def _bands(photo: Pillow.Image, height: int) -> Iterator[Pillow.Image]:
    for top in range(0, photo.height, height):
        yield photo.crop((0, top, photo.width, min(top + height, photo.height)))


def _plain(band: Pillow.Image) -> Pillow.Image:
    """In a mode whose values can be averaged."""
    if band.mode.startswith("I"):
        return band.convert("I")
    return band.convert("RGBA") if band.mode in ("1", "P", "PA") or "transparency" in band.info else band


def _reduced_without_copies(photo: Pillow.Image, factor: int) -> Pillow.Image:
    """Pillow's own way to read these two formats holds the picture three or four times over."""
    path = getattr(photo, "filename", "")
    values: np.ndarray | None
    if photo.format == "HEIF":
        values = np.asarray(pillow_heif.open_heif(path, bgr_mode=True, remove_stride=False))[:, : photo.width]
    else:
        values = cv2.imread(path, cv2.IMREAD_UNCHANGED)
    if values is None:
        raise ValueError("its pixels cannot be decoded")
    size = (max(values.shape[1] // factor, 1), max(values.shape[0] // factor, 1))
    small = cv2.resize(values, size, interpolation=cv2.INTER_AREA)
    if small.ndim == 3:
        small = cv2.cvtColor(small, cv2.COLOR_BGRA2RGBA if small.shape[2] == 4 else cv2.COLOR_BGR2RGB)
    return _turned_like(photo, Pillow.fromarray(small))


def _turned_like(photo: Pillow.Image, small: Pillow.Image) -> Pillow.Image:
    small.getexif()[ExifTags.Base.Orientation] = photo.getexif().get(ExifTags.Base.Orientation, 1)
    return small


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
