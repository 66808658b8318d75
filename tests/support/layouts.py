"""One set of labels, written in each format and layout that tools export.

`labels` gives each image's name, such as train/a, its objects: a class and a box in the pixels of SIZE.
"""

import csv
import io
import json
from collections import defaultdict

import openpyxl

from tests.support.datasets import encoded, picture

SIZE = (96, 72)
PETS = {
    "train/a": [("cat", (12, 9, 48, 36)), ("traffic light", (0, 18, 24, 72))],
    "train/b é": [("dog", (24, 18, 72, 54))],
    "valid/a": [("dog", (6, 9, 30, 45)), ("dog", (48, 0, 96, 36))],
}


def write(folder, files):
    """A photo's content follows from its name, unless bytes are given."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = encoded(picture(name)) if content is None else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def by_split(labels):
    found = defaultdict(dict)
    for name, objects in labels.items():
        split, stem = name.split("/")
        found[split][stem] = objects
    return found.items()


def classes_of(labels):
    return sorted({category for objects in labels.values() for category, _ in objects})


def voc_text(objects, more=""):
    nodes = "".join(
        f"<object><name>{category}</name><bndbox><xmin>{x1}</xmin><xmax>{x2}</xmax><ymin>{y1}</ymin><ymax>{y2}</ymax>"
        f"</bndbox>{more}</object>"
        for category, (x1, y1, x2, y2) in objects
    )
    return f"<annotation><size><width>{SIZE[0]}</width><height>{SIZE[1]}</height></size>{nodes}</annotation>"


def coco_content(images, classes, file_name="{}.jpg", heading=False):
    numbered = list(enumerate(images.items()))
    categories = [{"id": at, "name": name, "supercategory": "things"} for at, name in enumerate(classes, 1)]
    return {
        "categories": [{"id": 0, "name": "things", "supercategory": "none"}] * heading + categories,
        "images": [
            {"id": at, "file_name": file_name.format(stem), "width": SIZE[0], "height": SIZE[1]}
            for at, (stem, _) in numbered
        ],
        "annotations": [
            {"image_id": at, "category_id": classes.index(name) + 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for at, (_, objects) in numbered
            for name, (x1, y1, x2, y2) in objects
        ],
    }


def yolo_text(objects, classes, polygons=False):
    lines = []
    for name, box in objects:
        x1, y1, x2, y2 = (value / side for value, side in zip(box, SIZE * 2, strict=True))
        values = (x1, y1, x2, y1, x2, y2, x1, y2) if polygons else ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1)
        lines.append(" ".join(map(str, (classes.index(name), *values))))
    return "\n".join(lines)


def csv_text(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def workbook_bytes(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def sidecars(photo, label, text, others=lambda classes: {}):
    def files(labels):
        classes = classes_of(labels)
        found = others(classes)
        for split, images in by_split(labels):
            for stem, objects in images.items():
                found |= {photo.format(split, stem): None, label.format(split, stem): text(objects, classes)}
        return found

    return files


def listings(photo, label, text):
    def files(labels):
        found = {}
        for split, images in by_split(labels):
            found |= dict.fromkeys(photo.format(split, stem) for stem in images)
            found[label.format(split)] = text(images, classes_of(labels))
        return found

    return files


def voc(objects, classes):
    return voc_text(objects)


def coco(**options):
    return lambda images, classes: json.dumps(coco_content(images, classes, **options))


def box_rows(images, classes):
    rows = [(f"{stem}.jpg", *SIZE, name, *box) for stem, objects in images.items() for name, box in objects]
    return [("filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax"), *rows]


def label_studio_csv(images, classes):
    def region(name, box):
        x1, y1, x2, y2 = (100 * value / side for value, side in zip(box, SIZE * 2, strict=True))
        return {"x": x1, "y": y1, "width": x2 - x1, "height": y2 - y1, "rotation": 0, "rectanglelabels": [name]}

    rows = [
        (at, f"/data/upload/1/0a1b2c3d-{stem.replace(' ', '%20')}.jpg", json.dumps([region(*each) for each in objects]))
        for at, (stem, objects) in enumerate(images.items())
    ]
    return csv_text([("id", "image", "label"), *rows])


def labelme(objects, classes):
    shapes = [{"label": name, "points": [box[2:], box[:2]], "shape_type": "rectangle"} for name, box in objects]
    return json.dumps({"flags": {}, "shapes": shapes, "imageWidth": SIZE[0], "imageHeight": SIZE[1]})


def names_in(file):
    return lambda classes: {file: "\n".join(classes), "README.txt": "Exported on 1 May", "train.txt": "x/a.jpg"}


def data_yaml(classes):
    return {"data.yaml": f"train: ../train/images\nnc: {len(classes)}\nnames: {json.dumps(classes)}"}


LAYOUTS = {
    "VOC": sidecars("JPEGImages/{}/{}.jpg", "Annotations/{}/{}.xml", voc),
    "VOC of Roboflow": sidecars("{}/{}.jpg", "{}/{}.xml", voc),
    "VOC of Label Studio": sidecars("{}/images/{}.jpg", "{}/Annotations/{}.xml", voc),
    "VOC in folders of any name": sidecars("pics/{}/{}.JPG", "xml/{}/{}.XML", voc),
    "COCO": listings("{}2017/{}.jpg", "annotations/instances_{}2017.json", coco()),
    "COCO of Roboflow": listings("{}/{}.jpg", "{}/_annotations.coco.json", coco(heading=True)),
    "COCO of CVAT": listings("images/{}/{}.jpg", "annotations/instances_{}.json", coco()),
    "COCO of Label Studio": listings("{}/images/{}.jpg", "{}/result.json", coco(file_name="images\\{}.jpg")),
    "COCO with another machine's paths": listings("{}/{}.jpg", "{}.json", coco(file_name="D:\\me\\set\\{}.jpg")),
    "YOLO": sidecars("images/{}/{}.jpg", "labels/{}/{}.txt", yolo_text, data_yaml),
    "YOLO of Roboflow": sidecars(
        "{}/images/{}.jpg", "{}/labels/{}.txt", lambda *both: yolo_text(*both, True), data_yaml
    ),
    "YOLO of CVAT": sidecars("obj_{}_data/{}.jpg", "obj_{}_data/{}.txt", yolo_text, names_in("obj.names")),
    "YOLO of Label Studio": sidecars(
        "images/{}/{}.jpg", "labels/{}/0a1b2c3d-{}.txt", yolo_text, names_in("classes.txt")
    ),
    "LabelMe": sidecars("{}/{}.jpg", "{}/{}.json", labelme),
    "table of Roboflow": listings("{}/{}.jpg", "{}/_annotations.csv", lambda *both: csv_text(box_rows(*both))),
    "table of Label Studio": listings("{}/{}.jpg", "{}/result.csv", label_studio_csv),
    "table in Excel": listings("images/{}/{}.jpg", "{}.xlsx", lambda *both: workbook_bytes(box_rows(*both))),
}
