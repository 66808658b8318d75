import io

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from predictor.features import prepared
from predictor.inputs import as_many, name_photos
from tests.support.datasets import encoded, picture

pytestmark = pytest.mark.database_free
A, B = picture("a"), picture("b")
PNG = encoded(A, "PNG")
T, U = (torch.tensor(np.array(photo)).permute(2, 0, 1) for photo in (A, B))
BATCH = torch.stack([T, U])


class Endless(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, at):
        return (T, U)[at % 2] / 255, {"boxes": torch.zeros(1, 4)}


def pixels(given):
    return list(prepared((photo.source for photo in name_photos(as_many(given))), Image.Image.tobytes))


def test_whatever_holds_one_photo_gives_its_very_pixels():
    (written := io.BytesIO()).write(PNG)
    cell = {"bytes": PNG, "path": "elsewhere.png"}
    for given in (
        *(PNG, bytearray(PNG), written, written, T, T / 255, (T / 255).requires_grad_(), T[None], T.permute(1, 2, 0)),
        *(
            (A, 3),
            (A, "cat"),
            (T, torch.tensor(1)),
            (A, {"boxes": []}),
            (A, []),
            [(A, B)],
            [(PNG, "cat")],
            [(T, 1, "id")],
        ),
        *(cell, {"image": A, "mask": B}, {"jpg": cell, "label": 1}, [{"photo": T, "name": "a.jpg"}], {"img": PNG}),
    ):
        assert pixels(given) == [A.tobytes()], given


def test_batches_and_data_sets_give_each_photo_in_order():
    loader = torch.utils.data.DataLoader([(T, 0), (U, 1)], batch_size=2)
    for given in (
        *((A, B), [[A, B]], BATCH, np.stack([A, B]), Endless(), loader, next(iter(loader)), {"image": [A, B]}),
        *([((T, U), ({}, {}))], [{"image": BATCH}], ({"image": A}, {"image": B}), (A, {"image": B})),
    ):
        assert pixels(given) == [A.tobytes(), B.tobytes()], given
    assert [photo.image for photo in name_photos([BATCH, (A, 1), BATCH])] == list("01234")


def test_rows_line_up_with_their_results_though_some_have_no_photo(tmp_path):
    A.save(file := tmp_path / "a.png")
    held = [None, {"bytes": None, "path": "gone.jpg"}, b"no", Image.open(io.BytesIO(PNG[:200])), str(file)]
    rows = [{"image": each} for each in held]
    *damaged, whole = pixels(rows)
    assert all(isinstance(each, DamagedPhoto) for each in damaged)
    assert whole == A.tobytes()
    assert [photo.image for photo in name_photos(rows)] == list("01234")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([T, (T / 255 - 0.45) / 0.22], "image 1: the tensor's values run from .* before Normalize"),
        (T.float(), "floats from 0 to 1"),
        (T * torch.nan, "from nan"),
        (T.long(), "not int64"),
        (torch.zeros(2, 9, 9), r"not \(2, 9, 9\)"),
        ({"left": A, "right": B}, "which of left, right"),
        (io.StringIO("a"), "open it with 'rb'"),
        (pd.DataFrame({"path": ["a.jpg"]}), "give its column of paths"),
        ([A, A, 3], "image 2: int is no photo"),
    ],
)
def test_what_would_score_wrongly_is_refused(given, message):
    with pytest.raises(HowhardError, match=message):
        pixels(given)
