"""Labels and names in code pages, through the commands and the upload form."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import tasks
from annotation.datasets.archive import unpack
from annotation.models import Category, Study
from howhard.errors import HowhardError
from howhard.files.text import decoding, read_text
from howhard.jobs.queueing import jobs_of
from howhard.progress import silent
from tests.support.datasets import encoded, picture
from tests.support.layouts import write
from tests.support.studies import command


def windows_zip(folders, encoding):
    """zipfile writes only UTF-8, so the names go in as ASCII of the same length and are then replaced."""
    raw = [folder.encode(encoding) for folder in folders]
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as packed:
        for at, name in enumerate(raw):
            for file in ("1.jpg", "2.jpg"):
                member = zipfile.ZipInfo(f"{'QRS'[at] * len(name)}/{file}")
                member.create_system = 0
                packed.writestr(member, encoded(picture(f"{at}{file}")))
    data = stream.getvalue()
    for at, name in enumerate(raw):
        data = data.replace(f"{'QRS'[at] * len(name)}/".encode(), name + b"/")
    return data


def classes():
    return set(Category.objects.values_list("name", flat=True))


@pytest.mark.database_free
@pytest.mark.parametrize(
    ("encoding", "folders"),
    [
        ("cp932", ["ねこ", "ソファ", "ソース"]),
        ("cp866", ["кошки", "собаки"]),
        ("gb18030", ["猫", "狗", "汽车"]),
        ("cp949", ["고양이", "강아지"]),
        ("cp850", ["léopard", "chat"]),
        ("utf-8", ["léopard", "猫"]),
    ],
)
def test_names_in_a_zip_from_windows(tmp_path, encoding, folders):
    with decoding() as notes:
        unpack(io.BytesIO(windows_zip(folders, encoding)), "my.zip", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(folders)
    assert [note.split(". ")[0] for note in notes] == [f"Read the names in my.zip as {encoding}"] * (
        encoding != "utf-8"
    )


@pytest.mark.database_free
def test_an_accent_far_into_a_file_and_one_note_for_many_files(tmp_path):
    text = "plain,1\n" * 40_000 + "café crème,2\n"
    write(tmp_path, {"a": text.encode("cp1252"), "b": text.encode("cp1252"), "c": text.encode("utf-16")})
    with decoding() as notes:
        assert {read_text(tmp_path / name, 1 << 20) for name in "abca"} == {text}
    assert [note.split(". ")[0] for note in notes] == [f"Read {tmp_path}/a and 1 more as cp1252"]
    with pytest.raises(HowhardError, match="a: this is not a text file in utf-8"), decoding("UTF8"):
        read_text(tmp_path / "a", 1 << 20)


@pytest.mark.database_free
@pytest.mark.parametrize(
    ("encoding", "common", "rare"), [("gbk", "猫", "狗"), ("cp932", "ねこ", "田中"), ("cp1252", "piñata", "José")]
)
def test_a_few_words_among_many_rows(tmp_path, encoding, common, rare):
    text = "image,label\n" + "".join(f"i{at}.jpg,{common if at else rare}\nj{at}.jpg,dog\n" for at in range(50))
    assert read_text(write(tmp_path, {"a": text.encode(encoding)}) / "a", 1 << 20) == text


@pytest.mark.django_db
def test_a_code_page_is_found_and_said(tmp_path):
    labels = {f"{name}.txt": f"{at} .5 .5 .2 .2" for at, name in enumerate("abc")}
    names = {"classes.txt": "猫\n狗\n汽车\n".encode("gbk")}
    _, err = command(
        "import_images", "pets", write(tmp_path, labels | names | dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"]))
    )
    assert (classes(), "classes.txt as gb18030" in err) == ({"猫", "狗", "汽车"}, True)


@pytest.mark.django_db
def test_commands_take_an_encoding(tmp_path):
    write(tmp_path, {"set/labels.csv": "image,label\nżuk,żółw\n".encode("cp1250"), "set/żuk.jpg": None})
    with pytest.raises(HowhardError, match="'polish' is not a known encoding"):
        command("import_images", "pets", tmp_path / "set", "--encoding", "polish")
    command("import_images", "pets", tmp_path / "set", "--encoding", "cp1250")
    assert classes() == {"żółw"}
    write(tmp_path, {"log.csv": "image,query\nżuk,żółw\n".encode("cp1250")})
    out, err = command("import_clicks", "pets", tmp_path / "log.csv", "--encoding", "cp1250")
    assert ("Stored 1 click" in out, "log.csv as cp1250" in err) == (True, True)


@pytest.mark.django_db
def test_the_upload_form_takes_an_encoding(admin_client):
    study = Study.objects.create(slug="pets", name="Pets")

    def upload(encoding):
        archive = SimpleUploadedFile("my.zip", windows_zip(["żółw", "łoś"], "cp852"))
        return admin_client.post("/studies/pets/images/", {"archive": archive, "encoding": encoding})

    assert "is not a known encoding" in upload("polish").text
    upload("cp852")
    job = jobs_of(tasks.import_upload, study.job_subject).get()
    result = tasks.import_upload.work(silent, **job.arguments)
    assert (classes(), result["warnings"]) == ({"żółw", "łoś"}, ["Read the names in my.zip as cp852."])
