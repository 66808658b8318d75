from django.urls import include, path

from analysis.concepts import downloads, views
from analysis.concepts.api import clicks, concepts, photos, ranking

of_a_study = [
    path("search/", views.search, name="search"),
    path("search/click/", clicks.search_click, name="search-click"),
    path("search/prepare/", views.prepare, name="prepare-search"),
    path("search/text/", views.text_search, name="text-search"),
    path("search/ranking.csv", downloads.ranking_csv, name="ranking-csv"),
    path("search/detector", downloads.detector_file, name="search-detector"),
    path("concepts/", views.concepts, name="concepts"),
    path("concepts/<int:pk>/", views.concept, name="concept"),
    path("concepts/proposals/<int:pk>/dismiss/", views.dismiss, name="dismiss-proposal"),
]

urlpatterns = [
    path("studies/<slug:slug>/", include(of_a_study)),
    path("api/v1/clicks", clicks.clicks, name="api-clicks"),
    path("api/v1/studies/<slug:slug>/search", ranking.search, name="api-search"),
    path("api/v1/studies/<slug:slug>/rerank", ranking.rerank, name="api-rerank"),
    path("api/v1/studies/<slug:slug>/concepts", concepts.concepts, name="api-concepts"),
    path("api/v1/studies/<slug:slug>/concepts/<int:pk>", concepts.concept, name="api-concept"),
    path("api/v1/studies/<slug:slug>/photos", photos.photos, name="api-photos"),
    path("api/v1/studies/<slug:slug>/photos/<path:image>", photos.photo, name="api-photo"),
    path("api/v1/studies/<slug:slug>/describe", photos.describe, name="api-describe"),
]
