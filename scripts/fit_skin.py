"""Fit the Gaussian skin model on the UCI Skin Segmentation data (Bhatt and Dhall, CC BY 4.0).

python scripts/fit_skin.py DATA
"""

from pathlib import Path

import click
import numpy as np
from inputs import FOLDER

from facelatch_models.detect.skin import chroma
from facelatch_models.fitted import save_fitted


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    rows = np.loadtxt(data / "skin" / "Skin_NonSkin.txt", np.uint8)
    colours = chroma(rows[None, rows[:, 3] == 1, :3])[0]
    mean, covariance = colours.mean(axis=0, dtype=np.float64), np.cov(colours.T)
    save_fitted("skin", {"mean": mean.astype(np.float32), "covariance": covariance.astype(np.float32)})
    click.echo(f"{len(colours)} skin colours: mean {mean}, covariance {covariance.tolist()}")


if __name__ == "__main__":
    main()
