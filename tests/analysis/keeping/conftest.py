import pytest


@pytest.fixture(autouse=True)
def _own_files(tmp_path, settings):
    """Whatever no image names is deleted, and other tests' files are named by none."""
    settings.MEDIA_ROOT, settings.FEATURE_CACHE_DIR = tmp_path / "files", tmp_path / "features"
    settings.FEATURE_CACHE_DIR.mkdir()
