"""Small labelled data sets, written as users bring them."""

import io
import random
import zipfile
from functools import cache
from xml.sax.saxutils import escape

from PIL import Image, ImageDraw

CLASSES = ("cat", "dog", "umbrella", "pottedplant")


def picture(seed, clutter=3, size=(96, 72)):
    rng = random.Random(seed)
    image = Image.new("RGB", size, (220, 220, 220))
    pen = ImageDraw.Draw(image)
    for _ in range(clutter):
        x, y = rng.randrange(size[0] - 8), rng.randrange(size[1] - 8)
        pen.rectangle((x, y, x + 8, y + 8), fill=tuple(rng.randrange(160) for _ in range(3)))
    return image


def encoded(image, kind="JPEG", **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def annotation_xml(objects, size=(96, 72), filename=""):
    """An object is a name, or a name and more XML."""
    box = "<bndbox><xmin>10</xmin><ymin>10</ymin><xmax>50</xmax><ymax>40</ymax></bndbox>"
    pairs = [(item, "") if isinstance(item, str) else item for item in objects]
    nodes = "".join(f"<object><name>{escape(name)}</name>{more}{box}</object>" for name, more in pairs)
    frame = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{filename}</filename>{frame}{nodes}</annotation>"


def write_voc(folder, labels, absent=(), salt=""):
    """`labels` gives each image's objects. Studies with different `salt` share no picture."""
    for part in ("Annotations", "JPEGImages"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, (name, objects) in enumerate(labels.items()):
        (folder / "Annotations" / f"{name}.xml").write_text(annotation_xml(objects))
        if name not in absent:
            (folder / "JPEGImages" / f"{name}.jpg").write_bytes(_jpeg(f"{salt}{name}", 2 + number))
    return folder


@cache
def _jpeg(seed, clutter):
    return encoded(picture(seed, clutter))


def simple_labels(count, classes=CLASSES):
    return {f"img{number:03}": [classes[number % len(classes)]] * (1 + number % 3) for number in range(count)}


def zipped(folder, path):
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder.parent))
    return path
