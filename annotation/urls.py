from django.urls import include, path

from annotation.api import preview, trials
from annotation.views import annotators, images, participate, photos, studies

of_a_study = [
    path("options/", studies.options, name="options"),
    path("planner/", studies.planner, name="planner"),
    path("state/", studies.set_state, name="set-state"),
    path("preview/", participate.preview, name="preview"),
    path("images/", images.images, name="images"),
    path("gold/", images.edit_gold, name="edit-gold"),
    path("questions/<int:pk>/retire/", images.retire_question, name="retire-question"),
    path("questions/<int:pk>/confirm/", images.confirm_question, name="confirm-question"),
    path("photos/<int:pk>.jpg", photos.photo, name="photo"),
    path("thumbnails/<int:pk>.jpg", photos.photo, {"thumbnail": True}, name="thumbnail"),
    path("annotators/", annotators.annotators, name="annotators"),
    path("annotators/<int:pk>/", annotators.annotator, name="annotator"),
    path("annotators/<int:pk>/erase/", annotators.erase_annotator, name="erase-annotator"),
    path("payments/<slug:kind>.csv", annotators.payment_list, name="payments"),
]

urlpatterns = [
    # These two come first, because nearly every request is for one of them.
    path("api/v1/trials", trials.trials, name="api-trials"),
    path("trial-images/<uuid:token>.jpg", participate.trial_image, name="trial-image"),
    path("", studies.studies, name="studies"),
    path("new-study/", studies.new_study, name="new-study"),
    path("studies/<slug:slug>/", include(of_a_study)),
    path("s/<slug:slug>/", participate.participate, name="participate"),
    path("s/<slug:slug>/<str:link_key>/", participate.participate, name="participate-by-key"),
    path("api/v1/studies/<slug:slug>/enrol", trials.enrol, name="api-enrol"),
    path("api/v1/studies/<slug:slug>/preview", preview.preview, name="api-preview"),
]
