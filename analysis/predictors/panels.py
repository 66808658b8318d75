"""The panel on a trained model, for its page and the HTML report."""

from typing import Any

from analysis.charts import predicted_against_true
from analysis.predictors.beside_people import predictor_beside_people
from analysis.predictors.models import StoredModel
from annotation.models import Study


def predictor(study: Study, stored: StoredModel) -> dict[str, Any]:
    return {
        "model": stored,
        "chart": predicted_against_true(stored.test_predictions),
        "beside": predictor_beside_people(study, stored),
    }
