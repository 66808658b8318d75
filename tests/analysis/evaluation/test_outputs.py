"""The same detections as tools write them, and files that must get a message."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from analysis.evaluation.collection import read_collection
from analysis.evaluation.grading.aligning import align
from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.outputs.reading import read_output
from analysis.stats.box_matching import BOX
from howhard.errors import HowhardError
from tests.support.datasets import encoded, picture
from tests.support.detections import CLASSES, SIZE, invent, write

pytestmark = pytest.mark.database_free
COCO, RESULTS = invent()
FILES = {image["id"]: image["file_name"] for image in COCO["images"]}
STEMS = [name[:-4] for name in FILES.values()]


class Row:
    def __init__(self, result):
        self.result, self.file, self.score = result, FILES[result["image_id"]], result["score"]
        self.stem, self.name = self.file[:-4], CLASSES[result["category_id"]]
        self.place = list(CLASSES).index(result["category_id"])
        x, y, w, h = self.xywh = result["bbox"]
        self.xyxy, self.centred = [x, y, x + w, y + h], [x + w / 2, y + h / 2, w, h]
        self.shares = (np.array(self.centred) / (SIZE * 2)).tolist()
        self.number = int(self.stem) if self.stem.isdecimal() else self.stem


ROWS = list(map(Row, RESULTS))


def line(*parts, between=" "):
    return between.join(str(value) for part in parts for value in (part if isinstance(part, list) else [part])) + "\n"


def named(names, values):
    return dict(zip(names.split(), values, strict=True))


def of_image(stem, each):
    return [each(row) for row in ROWS if row.stem == stem]


def lines(each):
    return {f"labels/{stem}.txt": text for stem in STEMS if (text := "".join(of_image(stem, each)))}


def table(header, each, between=","):
    return {"out.csv": header + "\n" + "".join(line(*each(row), between=between) for row in ROWS)}


def strings(each):
    rows = (f"{stem},{' '.join(of_image(stem, lambda row: line(*each(row)).strip()))}\n" for stem in STEMS)
    return {"submission.csv": "image_id,PredictionString\n" + "".join(rows)}


def results(change):
    return {"out.json": [row.result | change(row) for row in ROWS]}


def lists(stem, **keys):
    return {key: of_image(stem, each) for key, each in keys.items()}


FORMS = {
    "COCO": results(lambda r: {}),
    "JSON Lines": {"out.jsonl": "".join(json.dumps(result) + "\n" for result in RESULTS)},
    "a whole COCO file with other ids": {
        "out.json": {
            "images": [{"id": key + 1, "file_name": name} for key, name in FILES.items()],
            "categories": [{"id": at, "name": name} for at, name in enumerate(CLASSES.values())],
            "annotations": [r.result | {"image_id": r.result["image_id"] + 1, "category_id": r.place} for r in ROWS],
        }
    },
    "Ultralytics": results(lambda r: {"image_id": r.number, "file_name": r.file, "category_id": r.place + 1}),
    "YOLOv5, in its run's folder": {
        "run/predictions.json": results(lambda r: {"image_id": r.number, "category_id": r.place})["out.json"],
        "run/results.csv": "epoch,loss\n1,2\n",
    },
    "YOLO's lines": lines(lambda r: line(r.place, r.shares, r.score)) | {"labels/classes.txt": "a\nb\n"},
    "with tracks": lines(lambda r: line(r.place, r.shares, r.score, 3)),
    "confidence first": lines(lambda r: line(r.place, r.score, r.shares)),
    "names and corners": lines(lambda r: line(r.name, r.score, r.xyxy)),
    "KITTI": lines(lambda r: line(r.name.replace(" ", "_"), [-1, -1, -10], r.xyxy, [-1] * 7, r.score)),
    "MMDetection": {
        f"preds/{stem}.json": lists(stem, labels=lambda r: r.place, scores=lambda r: r.score, bboxes=lambda r: r.xyxy)
        for stem in STEMS
    },
    "torchvision, by id": {
        "out.json": {
            key: lists(
                name[:-4], boxes=lambda r: r.xyxy, labels=lambda r: [*CLASSES][r.place], scores=lambda r: r.score
            )
            for key, name in FILES.items()
        }
    },
    "Transformers": {
        "out.json": {
            f"C:\\data\\{stem}.jpg": of_image(
                stem, lambda r: {"score": r.score, "label": r.name.title(), "box": named("xmin ymin xmax ymax", r.xyxy)}
            )
            for stem in STEMS
        }
    },
    "Roboflow": {
        f"out/{stem}.json": {
            "image": named("width height", SIZE),
            "predictions": of_image(
                stem, lambda r: named("x y width height confidence class class_id", [*r.centred, r.score, r.name, 0])
            ),
        }
        for stem in STEMS
    },
    "Darknet": {
        "result.json": [
            {
                "frame_id": at,
                "filename": f"data/{stem}.jpg",
                "objects": of_image(
                    stem,
                    lambda r: {
                        "name": r.name,
                        "relative_coordinates": named("center_x center_y width height", r.shares),
                        "confidence": r.score,
                    },
                ),
            }
            for at, stem in enumerate(STEMS)
        ]
    },
    "VOC's kit": {
        f"Main/comp4_det_val_{name.replace(' ', '_')}.txt": "".join(
            line(r.stem, r.score, r.xyxy[0] + 1, r.xyxy[1] + 1, r.xyxy[2:]) for r in ROWS if r.name == name
        )
        for name in CLASSES.values()
    },
    "pandas": table(
        ",xmin,ymin,xmax,ymax,confidence,class,name,image", lambda r: [0, r.xyxy, r.score, 9, r.name, r.file]
    ),
    "a spreadsheet": table(
        "My run\nFile;Label;Score;Left;Top;Width;Height",
        lambda r: [r.file, r.name, str(r.score).replace(".", ","), r.xywh],
        between=";",
    ),
    "corners from 0": table("image,label,score,x0,y0,x1,y1", lambda r: [r.file, r.name, r.score, r.xyxy]),
    "a box in a cell": table("image,label,score,box", lambda r: [r.file, r.name, r.score, f'"{r.xyxy}"']),
    "Kaggle": strings(lambda r: [r.name.replace(" ", "-"), r.score, r.xyxy]),
    "Kaggle, with sizes": strings(lambda r: [r.place, r.score, r.xywh]),
}
WITH_TWO_CLASSES = [row.result | {"category_id": row.place} for row in ROWS if row.place]
REFUSED = {
    r"bbox seems to hold corners.*--boxes xyxy": results(lambda r: {"bbox": r.xyxy}),
    r"bbox seems to hold the centre": results(lambda r: {"bbox": r.centred}),
    r"bbox runs from 0 to 1.*--boxes cxcywh": results(lambda r: {"bbox": r.shares}),
    r"next to none of its boxes.*resized": results(lambda r: {"bbox": [r.xywh[0], r.xywh[1], 3, 3]}),
    r"seem to be in the pixels of resized images": {
        "out.json": [r.result | {"bbox": [value * 0.8 for value in r.xywh]} for r in ROWS]
        + [RESULTS[0] | {"bbox": [500, 370, 12, 14], "score": 0}]
    },
    r"seem to be in the pixels of resized": results(lambda r: {"bbox": [value * 1.3 for value in r.xywh]}),
    r"more than once.*no box": table("image,label,score,a,b,c,d", lambda r: [r.file, r.name, r.score, r.xyxy]),
    r"from 0 or from 1.*--classes": {"out.json": WITH_TWO_CLASSES},
    r"from 50 to 52, do not fit": results(lambda r: {"category_id": r.place + 50}),
    r"seems to number the classes in another way": lines(lambda r: line((r.place + 1) % 3, r.shares, r.score)),
    r"it has '10\d+', and the labels have images such as": results(lambda r: {"image_id": r.result["image_id"] + 1000}),
    r"the labels lack 1 of its 11 images": results(lambda r: {"image_id": r.result["image_id"] + 1}),
    r"none of its classes.*it has dog": table("image,class,score,x1,y1,x2,y2", lambda r: [r.file, "dog", 1, r.xyxy]),
    r"line 1: it has five numbers.*save_conf=True": lines(lambda r: line(r.place, r.shares)),
    r"line 2: it has no confidence": table("image,class,x1,y1,x2,y2", lambda r: [r.file, r.name, r.xyxy]),
    r"not a whole box": table("image,class,score,x1,y1,x2", lambda r: [r.file, r.name, r.score, r.xyxy[:3]]),
    r"prediction 1: it has no confidence.*labels": {"out.json": COCO},
    r"prediction 2: its confidence has 'nan'": {"out.json": [RESULTS[0], RESULTS[1] | {"score": np.nan}]},
    r"no detections": {"out.json": []},
    r"line 1: the JSON is damaged": {"out.json": json.dumps(RESULTS)[:-9]},
    r"bare list": {"out.json": [[1, 2, 3, 4, 5, 0.5, 1]]},
    r"does not open \.pkl": {"out.pkl": "x"},
    r"name the folder of one run": {f"runs/{run}/003.txt": "0 .5 .5 .1 .1 .9" for run in "ab"},
    r"PredictionString.*write a table": strings(lambda r: [r.name, r.xyxy[:3]]),
}


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    return Truth(read_collection(write(tmp_path_factory.mktemp("labels") / "labels.json", COCO)))


def aligned(truth, folder, files, **options):
    for name, content in files.items():
        write(folder / name, content)
    return align(
        read_output(folder / next(iter(files)).split("/")[0], truth.is_image, truth.is_class), truth, **options
    )


def assert_same(truth, table, rows=ROWS):
    table = table.sort_values("confidence")
    rows = sorted(rows, key=lambda row: row.score)
    assert [truth.records[image].name for image in table["image"]] == [row.stem for row in rows]
    assert [truth.classes[category] for category in table["category"]] == [row.name for row in rows]
    np.testing.assert_allclose(table[["confidence", *BOX]], [[row.score, *row.xywh] for row in rows], atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_detections(truth, tmp_path, form):
    assert_same(truth, aligned(truth, tmp_path, FORMS[form]).table)


@pytest.mark.parametrize("message", REFUSED)
def test_a_doubtful_file_gets_a_message_and_no_figure(truth, tmp_path, message):
    with pytest.raises(HowhardError, match=message):
        aligned(truth, tmp_path, REFUSED[message])


def test_options_settle_what_the_messages_ask(truth, tmp_path):
    assert_same(truth, aligned(truth, tmp_path, results(lambda r: {"bbox": r.xyxy}), boxes="xyxy").table)
    found = aligned(truth, tmp_path, {"out.json": WITH_TWO_CLASSES}, classes="from-0")
    assert_same(truth, found.table, [row for row in ROWS if row.place])
    assert "1 is bench, 2 is pigeon" in found.notes[0]
    names = write(tmp_path / "data.yaml", "names: [pigeon, traffic_cone, bench, kite]")
    files = lines(lambda r: line((r.place + 1) % 3, r.shares, r.score))
    files["labels/003.txt"] += "3 .5 .5 .1 .1 .01"
    found = aligned(truth, tmp_path, files, classes=str(names))
    assert_same(truth, found.table)
    assert "classes that the labels lack (1): 3" in found.notes[-1]


def test_labels_of_a_few_of_the_models_classes_must_bear_its_ids_out(tmp_path):
    first, second, third = CLASSES

    def labels_with(ids):
        kept = [
            each | {"category_id": ids[each["category_id"]]}
            for each in COCO["annotations"]
            if each["category_id"] in ids
        ]
        categories = [{"id": new, "name": CLASSES[old]} for old, new in ids.items()]
        return Truth(
            read_collection(write(tmp_path / "labels.json", COCO | {"annotations": kept, "categories": categories}))
        )

    truth = labels_with({first: first, third: third})
    assert_same(truth, aligned(truth, tmp_path, FORMS["COCO"]).table, [row for row in ROWS if row.place != 1])
    with pytest.raises(HowhardError, match="do not fit the labels"):
        aligned(labels_with({first: first, third: second}), tmp_path, FORMS["COCO"])


def test_a_zip_is_read_as_its_folder(truth, tmp_path):
    aligned(truth, tmp_path, FORMS["YOLO's lines"])
    packed = tmp_path / shutil.make_archive(tmp_path / "run", "zip", tmp_path, "labels")
    assert_same(truth, align(read_output(packed, truth.is_image, truth.is_class), truth).table)


def test_numbers_that_are_ids_and_names_alike_are_told_apart_by_the_boxes(tmp_path):
    number = {image["id"]: at for at, image in enumerate(COCO["images"])}
    coco = COCO | {"images": [image | {"file_name": f"{number[image['id']]}.jpg"} for image in COCO["images"]]}
    truth = Truth(read_collection(write(tmp_path / "labels.json", coco)))
    by_id = aligned(truth, tmp_path, FORMS["COCO"])
    by_name = aligned(truth, tmp_path, results(lambda r: {"image_id": number[r.result["image_id"]]}))
    pd.testing.assert_frame_equal(by_id.table, by_name.table)
    assert "labels' ids" in by_id.notes[0] and "labels' file names" in by_name.notes[0]


LABELS = "image,label\na.jpg,cat\nb.jpg,dog\nc.jpg,eel\n"
CLASSIFIERS = {
    "labels": {"out.csv": "image,label\nc.jpg,dog\na.jpg,cat\nb.jpg,dog\n"},
    "no header": {"out.csv": "a.jpg,cat\nb.jpg,dog\nc.jpg,dog\n"},
    "beside the truth": {"out.csv": "path,label,pred\nv/a.jpg,cat,cat\nv/b.jpg,dog,dog\nv/c.jpg,eel,dog\n"},
    "probabilities": {
        "out.csv": "id,label,p_eel,p_dog,p_cat,width\na,cat,0,.1,.9,64\nb,dog,0,1,0,64\nc,eel,.3,.4,.3,64\n"
    },
    "numbered logits": {"out.csv": "image,0,1,2\na,4,-1,0\nb,-3,2,1\nc,0,9,8\n"},
    "timm": {"out.csv": "filename,index,prob\na.jpg,0,.9\nb.jpg,1,.8\nc.jpg,1,.5\n"},
    "timm's top two": {"out.csv": "filename,index_0,index_1,prob_0,prob_1\na,0,1,.9,.1\nb,1,0,.8,.2\nc,1,2,.5,.4\n"},
    "numbers beside the truth": {"out.csv": "file,label,preds\na,0,0\nb,1,1\nc,2,1\n"},
    "p0 beside the truth": {"out.csv": "file,label,p0,p1,p2\na,cat,.8,.1,.1\nb,dog,0,1,0\nc,eel,.3,.4,.3\n"},
    "top two": {"out.csv": "image,class,confidence\na,dog,.1\na,cat,.9\nb,dog,.8\nc,dog,.5\nc,eel,.4\n"},
    "a mapping": {
        "out.json": {"a.jpg": "cat", "b.jpg": {"dog": 0.8, "cat": 0.2}, "c.jpg": [{"label": "dog", "score": 0.5}]}
    },
    "Ultralytics": {"labels/a.txt": "0.90 cat\n0.10 dog\n", "labels/b.txt": "1.00 dog\n", "labels/c.txt": "0.5 dog\n"},
}
CLASSIFIERS_REFUSED = {
    "both label and guess hold classes": "image,label,guess\na,cat,cat\nb,dog,cat\n",
    "seem to be the true ones.*in output": "image,label,output\na,0,0\nb,1,1\nc,2,1\n",
    "seem to be the true ones.*in the probabilities": "image,label,prob\na,cat,.1\nb,dog,.9\n",
    "hold no boxes, no classes": "image,pred_1,pred_2\na,0,2\nb,1,2\nc,2,0\n",
    "several classes for a, and no confidences": "image,label\na,cat\na,dog\n",
    "line 2: it has no number for eel": "image,cat,dog,eel\na,.2,.1,\nb,.1,.2,.7\n",
    "from 0 or from 1": "image,label\na,1\nb,2\n",
    "none of its classes is in the labels: it has 0.2": "image,label\na,0.2\nb,0.7\n",
}


def test_every_form_of_a_classifier_gives_the_same_classes(tmp_path):
    truth = Truth(read_collection(write(tmp_path / "labels" / "labels.csv", LABELS)))
    for form, files in CLASSIFIERS.items():
        table = aligned(truth, tmp_path / f"of {form}", files).table.sort_values("image")
        assert [truth.classes[category] for category in table["category"]] == ["cat", "dog", "dog"], form
    for message, text in CLASSIFIERS_REFUSED.items():
        with pytest.raises(HowhardError, match=message):
            aligned(truth, tmp_path, {"out.csv": text})
    with pytest.raises(HowhardError, match="seem to be the true ones"):
        aligned(truth, tmp_path, {"out.json": [{"image": "a", "label": "cat", "guess": "dog"}]})
    assert aligned(truth, tmp_path, {"out.csv": "image,prediction,ms\na,cat,3\nb,dog,4\n"}).fit == 1


@pytest.mark.parametrize("names", ["", "n00000001 zebra\nn00000002 crane\nn00000003 crane\n"])
def test_imagenets_folders_keep_their_codes_and_their_order(tmp_path, names):
    codes = ["n00000001", "n00000002", "n00000003", "n00000004-ant"]
    for at, code in enumerate(codes):
        (tmp_path / "set" / code).mkdir(parents=True)
        (tmp_path / "set" / code / f"p{at}.jpg").write_bytes(encoded(picture(at)))
    if names:
        write(tmp_path / "set" / "LOC_synset_mapping.txt", names)
    truth = Truth(read_collection(tmp_path / "set"))
    assert truth.classes == [*(["zebra", "crane", "crane (n00000003)"] if names else codes[:3]), "ant"]
    for said in (codes, range(4)):
        text = "image,prediction\n" + "".join(f"p{at},{each}\n" for at, each in enumerate(said))
        assert aligned(truth, tmp_path, {"out.csv": text}).fit == 1
