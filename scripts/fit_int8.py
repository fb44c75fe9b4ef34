"""Measure how far each channel of SFace reaches on real faces, which sets the scales of its 8-bit variant.

python scripts/fit_int8.py DATA MODELS
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np
import onnx
from inputs import FOLDER, engine_from

from facelatch_enroll.folders import people_folders
from facelatch_enroll.photos import read_photo
from facelatch_models.faces import Image
from facelatch_models.fitted import save_fitted
from facelatch_models.networks import int8, rewrite
from facelatch_models.networks.catalogue import PUBLISHED
from facelatch_models.networks.session import Network
from facelatch_models.windows import to_grey

# People whose number is 0 mod 5 are never reported on.
EVERY_NTH_PERSON = 5
# Clipping one face in a few hundred costs less than coarser steps for all of them.
PERCENTILE = 99.5
# A channel that was silent on these faces may not be on others.
LEAST_SHARE_OF_LAYER = 1e-3


def as_a_door_sees(crop: Image, number: int) -> Iterator[Image]:
    """The crop, and one harder version of it: grey, dim, glaring or sharpened."""
    yield crop
    yield [
        cv2.cvtColor(to_grey(crop), cv2.COLOR_GRAY2BGR),
        crop // 3,
        cv2.convertScaleAbs(crop, alpha=1.6),
        cv2.addWeighted(crop, 2, cv2.GaussianBlur(crop, (0, 0), 1.5), -1, 0),
    ][number % 4]


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
def main(data: Path, models: Path) -> None:
    engine = engine_from(models)
    model, nodes, weights = rewrite.unpack((models / PUBLISHED["sface"].file).read_bytes())
    tensors = int8.quantised_tensors(nodes, weights)
    outputs = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in tensors]
    with tempfile.NamedTemporaryFile() as graph:
        Path(graph.name).write_bytes(rewrite.pack(model, nodes, weights, outputs))
        network = Network(Path(graph.name))
    peaks = []
    for number, (_, paths) in enumerate(sorted(people_folders(data / "lfw").items())[::EVERY_NTH_PERSON]):
        photo = read_photo(paths[0])
        for face in engine.faces_in_photo(photo)[:1]:
            for crop in as_a_door_sees(engine.aligner.align(photo, face), number):
                peaks.append([np.abs(tensor[0]).max(axis=(1, 2)) for tensor in network.run(crop[..., ::-1])])
    reaches = [np.percentile(layer, PERCENTILE, axis=0) for layer in zip(*peaks, strict=True)]
    floored = (np.maximum(reach, reach.max() * LEAST_SHARE_OF_LAYER).astype(np.float32) for reach in reaches)
    save_fitted("sface-reaches", dict(zip(tensors, floored, strict=True)))
    click.echo(f"{len(tensors)} tensors, from {len(peaks)} crops")


if __name__ == "__main__":
    main()
