"""The vectorised describers against the methods as the papers write them, one pixel at a time."""

from itertools import product

import cv2
import numpy as np
import pytest

from facelatch_models.align.grey import carry, warp_grey
from facelatch_models.align.light import even_light
from facelatch_models.describe.folding import Folded
from facelatch_models.describe.hog import Hog
from facelatch_models.describe.igfc import Igfc
from facelatch_models.describe.lpq import Lpq


def texture(height, width, seed=0):
    noise = np.random.default_rng(seed).uniform(0, 255, (height, width))
    return cv2.GaussianBlur(noise, (0, 0), 1).astype(np.uint8)


def test_igfc_gives_the_papers_worked_example():
    # Right 3, left 6, up 5 and down 9 make the paper's fusion gradient of 23 and difference of -7.
    patch = np.array([[0, 153, 0], [142, 148, 151], [0, 139, 0]], np.uint8)
    assert Igfc().compensate(patch)[1, 1] == 220


def test_igfc_equals_the_literal_method():
    grey = texture(15, 12)
    pixels, expected = grey.astype(int), np.zeros((9, 256))
    for row, column in np.ndindex(grey.shape):
        y, x = np.clip(row, 1, 13), np.clip(column, 1, 10)
        right, left, up, down = np.abs(pixels[[y, y, y - 1, y + 1], [x + 1, x - 1, x, x]] - pixels[y, x])
        value = pixels[y, x] + (right + left + up + down) - 7 * ((right - left) + (up - down))
        expected[row // 5 * 3 + column // 4, np.clip(value, 0, 255)] += 1
    assert np.array_equal(Igfc().transform(grey[None])[0], expected.ravel())


@pytest.mark.parametrize("window_px", [3, 7])
def test_lpq_equals_the_signs_of_the_short_term_fourier_transform(window_px):
    grey, reach, a = texture(16, 18), window_px // 2, 1 / window_px
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    waves = [np.exp(-2j * np.pi * (u * across + v * down)) for u, v in ((a, 0), (0, a), (a, a), (a, -a))]
    codes = Lpq(window_px=window_px).codes(grey)
    for y, x in product(range(reach, 16 - reach), range(reach, 18 - reach)):
        coefficients = np.array([(grey[y + down, x + across] * wave).sum() for wave in waves])
        assert codes[y, x] == sum(
            1 << bit for bit, part in enumerate(coefficients.view(float)) if part > 0.01
        )


def test_split_lpq_counts_the_two_halves_of_each_code():
    grey = texture(20, 20)
    counts = Lpq().describe(grey).reshape(16, 16)
    assert np.array_equal(Lpq(split=True).describe(grey), np.hstack([counts.sum(axis=0), counts.sum(axis=1)]))


def test_lpq_codes_a_flat_picture_as_zero():
    assert not Lpq(window_px=7).codes(np.full((12, 12), 255, np.uint8)).any()


def test_hog_gives_the_papers_1764_numbers_from_a_colour_crop_of_any_size():
    crops = np.stack([np.dstack([texture(112, 92, seed)] * 3) for seed in range(2)])
    assert Hog().transform(crops).shape == (2, 1764)


def test_only_signed_hog_tells_a_picture_from_its_negative():
    pair = np.stack([texture(64, 64), 255 - texture(64, 64)])
    assert np.allclose(*Hog().transform(pair), atol=1e-3)
    assert not np.allclose(*Hog(signed=True).transform(pair), atol=0.1)


def test_folding_makes_a_picture_and_its_mirror_image_the_same():
    crop = texture(32, 28)
    plain, mirrored, other = Folded(Lpq(), 16).transform(np.stack([crop, crop[:, ::-1], texture(32, 28, 1)]))
    assert np.array_equal(plain, mirrored)
    assert not np.array_equal(plain, other)


def test_evening_the_light_removes_a_side_lamp():
    grey = texture(64, 64)
    lit = (grey * np.linspace(0.3, 1.3, 64)).astype(np.uint8)
    assert np.corrcoef(grey.ravel(), lit.ravel())[0, 1] < 0.6
    assert np.corrcoef(even_light(grey, 4).ravel(), even_light(lit, 4).ravel())[0, 1] > 0.95


@pytest.mark.parametrize("scale", [0.15, 0.5, 1.6])
def test_warping_puts_a_spot_where_the_matrix_says(scale):
    spot = np.array([301, 187], np.float32)
    picture = cv2.circle(np.zeros((400, 500, 3), np.uint8), (301, 187), round(5 / scale), (255,) * 3, -1)
    matrix = cv2.getRotationMatrix2D((0, 0), 20, scale).astype(np.float32)
    matrix[:, 2] = (17, 22) - carry(spot, matrix)
    moments = cv2.moments(warp_grey(picture, matrix, (40, 40)))
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] == pytest.approx((17, 22), abs=0.15)
