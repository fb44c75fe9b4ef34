"""Take the lighting out of a grey picture, and leave its edges and texture."""

import cv2
import numpy as np

from facelatch_models.faces import Image

# Light multiplies, so it is taken out of logarithms. The offset keeps the noise of black pixels small.
LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 8)
# Contrast below this, in log units, is taken for noise and not stretched to full strength.
NOISE_FLOOR = 0.02
GREY_LEVELS_PER_DEVIATION = 36


def even_light(grey: Image, radius_px: int) -> Image:
    """Give every neighbourhood the same brightness and contrast."""
    window = (2 * radius_px + 1, 2 * radius_px + 1)
    logarithm = cv2.LUT(grey, LOGARITHM)
    # A box filter applied twice is nearly Gaussian, and costs the same at any radius.
    detail = logarithm - cv2.blur(cv2.blur(logarithm, window), window)
    contrast = cv2.blur(cv2.blur(np.abs(detail), window), window) + NOISE_FLOOR
    return np.clip(detail / contrast * GREY_LEVELS_PER_DEVIATION + 128, 0, 255).astype(np.uint8)
