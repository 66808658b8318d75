"""The names that tools give to the parts of a prediction, as a table's headers or as the keys of JSON."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from howhard.files.tables import plain_header

FILE = (
    *("filename", "imagepath", "imgpath", "filepath", "imagefile", "imagename", "imgname", "imagefilename"),
    *("fname", "path", "file"),
)
IMAGE = (*FILE, "image", "img", "photo", "imageid", "imgid")
PERHAPS_IMAGE = ("id", "name")
PREDICTED = (
    *("predictedclassname", "predictedclass", "predclass", "predictedlabel", "predlabel", "predictedname", "predname"),
    *("predictedcategory", "prediction", "predicted", "pred", "ypred", "top1", "top1class", "top1label", "top"),
    *("predictions", "preds", "yhat", "predictedclassid", "predclassid", "predictedid", "predid"),
    *("predictedindex", "predindex", "predictedidx", "predidx"),
)
CLASS = (
    *(*PREDICTED, "classname", "categoryname", "labelname", "name", "class", "label", "category"),
    *("categoryid", "classid", "labelid", "cls", "classidx", "classindex"),
)
CONFIDENCE = ("confidence", "conf", "score", "predscore", "probability", "prob", "confidencescore")
BOX = ("bbox", "box", "boundingbox", "relativecoordinates", "xyxy", "bboxxyxy", "box2d")
_CENTRES = (("xcenter", "ycenter"), ("centerx", "centery"), ("xcentre", "ycentre"), ("cx", "cy"), ("xc", "yc"))
_TOP_LEFTS = (("xmin", "ymin"), ("x1", "y1"), ("left", "top"), ("bboxx", "bboxy"), ("bboxleft", "bboxtop"))
_SIZES = (("bboxwidth", "bboxheight"), ("bboxw", "bboxh"), ("w", "h"), ("width", "height"))
_SIDES = {
    **dict.fromkeys(
        [
            *(("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2"), ("x0", "y0", "x1", "y1")),
            ("left", "top", "right", "bottom"),
        ],
        "xyxy",
    ),
    **{(*point, *size): "cxcywh" for point in _CENTRES for size in _SIZES},
    **{(*point, *size): "xywh" for point in _TOP_LEFTS for size in _SIZES},
    **{("x", "y", *size): "" for size in _SIZES},  # Roboflow means the centre, and most others the corner
}
SIDE_NAMES = {name for names in _SIDES for name in names}


class Fields(NamedTuple):
    """Each is a name as it is written, or empty."""

    image: str
    category: str
    confidence: str
    box: str
    """The one field that holds a whole box."""
    sides: tuple[str, ...]
    """Or the four that hold a number each."""
    layout: str
    numbering: str
    names_files: bool
    is_coco: bool
    is_predicted: bool
    """Whether the name of `category` says that it is the model's, and so not the true class."""


@lru_cache(maxsize=256)
def fields_among(names: tuple[str, ...], has_image: bool = False) -> Fields:
    """`has_image` says that the image is known already, so that an id or a name is something else's."""
    written = {plain_header(name): name for name in reversed(names)}
    sides = next((keys for keys in _SIDES if all(key in written for key in keys)), ())

    def first(keys: Iterable[str], but: str = "") -> str:
        return next((written[key] for key in keys if key in written and key not in sides and written[key] != but), "")

    image, box = first(IMAGE) or ("" if has_image else first(PERHAPS_IMAGE)), first(BOX)
    is_coco = {"categoryid", "bbox"} <= written.keys()
    layout = _SIDES[sides] if sides else "xyxy" if "xyxy" in box else "xywh" if is_coco else ""
    names_files, category = plain_header(image) in FILE, first(CLASS, but=image)
    # Ultralytics alone adds the file's name to COCO's results, and it counts classes from 1.
    numbering = "" if plain_header(category) != "categoryid" else "from-1" if is_coco and names_files else "ids"
    four = tuple(written[key] for key in sides)
    confidence, is_predicted = first(CONFIDENCE), plain_header(category) in PREDICTED
    for rank in "10":  # the top few side by side, as timm's index_0, index_1, prob_0 and prob_1
        top = [first(name + rank for name in kind) for kind in ((*CLASS, "index"), CONFIDENCE)]
        if all(top) and not is_predicted:
            category, confidence = top
    is_predicted |= confidence != first(CONFIDENCE)
    return Fields(image, category, confidence, box, four, layout, numbering, names_files, is_coco, is_predicted)
