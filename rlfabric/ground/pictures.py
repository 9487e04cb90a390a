"""Saving a Matplotlib figure."""

import io
import warnings
from pathlib import Path

from matplotlib.figure import Figure

from rlfabric.ground.files import write_atomically


def save_figure(figure: Figure, title: str, path: Path) -> Path:
    """As a PNG. The title may be a user's text, so it is not read as mathematics."""
    figure.suptitle(title, parse_math=False)
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png", dpi=120)
    return write_atomically(path, image.getvalue())
