"""What a search site does with the API, besides searching."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.concepts import tasks
from analysis.concepts.learning import catch_up
from analysis.concepts.models import ClickStream
from analysis.concepts.photo_names import PhotoNames
from howhard.jobs.models import Job
from howhard.jobs.running import run_job
from tests.support.clicks import add_coloured_photos
from tests.support.datasets import picture

STUDY = "/api/v1/studies/study"
CLICK = {"study": "study", "query": "cat", "image": "cat00", "id": "a"}


def jpeg(name, seed):
    picture(seed).save(data := io.BytesIO(), "JPEG")
    return SimpleUploadedFile(name, data.getvalue())


def add(api, *files, **more):
    accepted = api.post(f"{STUDY}/photos", {"image": files, "wait": 0, **more}, format="multipart")
    assert accepted.status_code == 202, accepted.json()
    run_job(accepted.json()["id"])
    return api.get(accepted["Location"]).json()["result"]


def found(api):
    return [each["image"] for each in api.get(f"{STUDY}/search", {"q": "cat", "limit": 99}).json()["results"]]


def test_a_photo_is_named_by_its_id_its_file_or_its_url(stream):
    renamed = {"cat03": "2026/café au lait", "dog01": "x/same", "dog04": "y/same", "dog07": "what?a=1", "dog10": "640"}
    for old, new in renamed.items():
        stream.study.images.filter(name=old).update(name=new)
    means = {
        **dict.fromkeys(["cat00", "cat00.JPG", "C:\\img\\cat00.jpg", "cat00.jpg?v=2", "/view?id=cat00&w=640"], "cat00"),
        "https://cdn.example.org/w/cat00.webp?w=640&sig=a/b#top": "cat00",
        "/_next/image?url=%2Fimg%2Fcat00.jpg&w=640": "cat00",
        "https://example.org/2026/caf%C3%A9%20au%20lait.jpg": "2026/café au lait",
        "café au lait.png": "2026/café au lait",
        "img/y/same.jpg": "y/same",
        "what?a=1": "what?a=1",
        **dict.fromkeys(["same.jpg", "at00", "/other.jpg?w=640", "?", "//"]),
    }
    names = dict(stream.study.images.values_list("pk", "name"))
    for photos in (PhotoNames(stream.study), PhotoNames(stream.study, means)):
        assert {given: names.get(photos.find(given)) for given in means} == means


def test_impressions_are_no_clicks_and_a_click_waits_for_its_photo(api, stream, admin_client):
    batch = [CLICK | {"clicked": False}, CLICK | {"image": "cat00.jpg"}, CLICK | {"image": "/img/cat24.jpg?w=1"}]
    receipt = {"position": 2, "waiting": 1, "unknown_images": ["/img/cat24.jpg?w=1"]}
    assert api.post("/api/v1/clicks", batch).json() == receipt | {"stored": 1, "impressions": 1, "duplicates": 0}
    assert api.post("/api/v1/clicks", batch).json() == receipt | {"stored": 0, "impressions": 0, "duplicates": 2}
    tasks.follow_click_streams()
    assert "1 click or impression waits" in admin_client.get("/studies/study/concepts/").text
    add_coloured_photos("study", [24])
    tasks.follow_click_streams()
    assert api.post("/api/v1/clicks", batch).json() == {"stored": 0, "impressions": 0, "duplicates": 3, "position": 3}
    assert (ClickStream.objects.get().total, stream.waiting.count()) == (2, 0)
    assert api.post("/api/v1/clicks", CLICK | {"image": "never"}).json()["waiting"] == 1
    assert "for a photo" not in admin_client.post("/studies/study/concepts/", {"discard-waiting": ""}, follow=True).text


def test_photos_are_added_described_removed_and_added_again(api, stream, client):
    Job.objects.all().delete()
    api.post("/api/v1/clicks", CLICK | {"image": "new/n1.jpg"})
    files = [jpeg("a.jpg", "1"), SimpleUploadedFile("b.jpg", b"no"), jpeg("c.jpg", "2")]
    result = add(api, *files, name=["new/n1.jpg", "n2", "cat00"])
    assert [each["image"] for each in result["photos"]] == ["new/n1", None, None] and result["clicks_admitted"] == 1
    assert "picture" in result["photos"][1]["problem"] and "another photo" in result["photos"][2]["problem"]
    state = api.post(f"{STUDY}/describe", {})
    assert state.status_code == 202 and not state.json()["described"]
    run_job(state.json()["job"]["id"])
    assert api.get(f"{STUDY}/describe").json()["described"] and "new/n1" in found(api)

    thumbnail = api.get(f"{STUDY}/photos/n1.jpg").json()["thumbnail"]
    assert api.get(thumbnail)["Content-Type"] == "image/jpeg"
    assert [client.get(thumbnail, headers=each).status_code for each in ({}, {"Authorization": "Token x"})] == [
        302,
        401,
    ]
    assert [api.delete(f"{STUDY}/photos/{name}").status_code for name in ("new/n1", "n1.jpg", "n9")] == [204, 204, 404]
    listed = api.get(f"{STUDY}/photos").json()["results"]
    assert "new/n1" not in found(api) and [each["image"] for each in listed if not each["in_search"]] == ["new/n1"]
    assert add(api, jpeg("n1.jpg", "1"))["photos"][0]["image"] == "new/n1" and len(found(api)) == 25
    for names in (["a", "a.jpg"], ["a"], ["a", "../b"]):
        sent = {"image": [jpeg("a.jpg", "3"), jpeg("b.jpg", "4")], "name": names}
        assert api.post(f"{STUDY}/photos", sent, format="multipart").status_code == 400


def test_a_concept_is_changed_in_part_and_deleted(api, stream):
    def learned():
        catch_up(ClickStream.objects.get())
        return api.get(pet).json()

    api.post("/api/v1/clicks", [CLICK, CLICK | {"query": "dog", "image": "dog01"}])
    api.post(f"{STUDY}/concepts", {"name": "cow"})
    pet = f"{STUDY}/concepts/{api.post(f'{STUDY}/concepts', {'name': 'cat', 'kernel': 'rbf'}).json()['id']}"
    assert api.patch(pet, learned()).json()["clicks"] == 1  # sent back as it was, it keeps its detector
    assert api.patch(pet, {"name": "pet", "synonyms": ["cat", "dog"]}).json()["clicks"] == 0
    assert [learned()[name] for name in ("name", "kernel", "clicks")] == ["pet", "rbf", 2]
    assert [api.patch(pet, bad).status_code for bad in ({"name": "cows"}, {"synonym": ["x"]}, [1])] == [400] * 3
    assert [api.delete(pet).status_code for _ in range(2)] == [204, 404] and stream.clicks.count() == 2


def test_candidates_are_reranked_and_none_is_lost(api, stream):
    def reranked():
        catch_up(ClickStream.objects.get())
        results = api.post(f"{STUDY}/rerank", {"query": "lawn", "candidates": candidates}).json()["results"]
        return [(each["candidate"], each["image"]) for each in results]

    candidates = ["gone.jpg", "cat03.jpg", "/a/dog04.jpg?w=9", "cat06", "cat03"]
    cat, dog, unknown = [("cat03.jpg", "cat03"), ("cat03", "cat03")], [(candidates[2], "dog04")], [("gone.jpg", None)]
    api.delete(f"{STUDY}/photos/cat06")
    assert reranked() == [*cat, *dog, *unknown, ("cat06", None)]
    api.post(f"{STUDY}/concepts", {"name": "lawn"})
    api.post(
        "/api/v1/clicks",
        [CLICK | {"query": "lawn", "image": name} for name in ("dog01", "dog07", "cat00", "cat09", "cat12")],
    )
    assert reranked()[:3] == [*cat, *dog]
    # The cats were clicked only because they were shown so often.
    shown = CLICK | {"query": "lawn", "clicked": False, "count": 500}
    api.post("/api/v1/clicks", [shown | {"image": name} for name in ("cat00", "cat09", "cat12", "cat15")])
    assert reranked()[:3] == [*dog, *cat]
    assert api.post(f"{STUDY}/rerank", {"query": "lawn", "candidates": []}).json()["results"] == []
