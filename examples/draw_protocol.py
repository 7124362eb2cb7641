"""Draw the protocol of the bundled sample, for the README.

python examples/draw_protocol.py docs/images/protocol.png
"""

import sys

from PIL import Image

import recrules as rr

if __name__ == "__main__":
    path = sys.argv[1] if sys.argv[1:] else "protocol.png"
    rr.learn(rr.datasets.sample()).plot().figure.savefig(path, dpi=180)
    # A palette makes the file a third of the size. Pillow comes with Matplotlib.
    Image.open(path).convert("RGB").quantize(128, dither=Image.Dither.NONE).save(path, optimize=True)
