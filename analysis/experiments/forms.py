from dataclasses import fields
from typing import Any

from analysis.concepts.recording import stream_of
from analysis.scores.needs import need_labelled_photos
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.web.forms import SettingsForm
from predictor.backbone_spec import SUGGESTED_BACKBONES
from predictor.experiments.settings import EXPERIMENTS
from predictor.requirements import MIN_IN_EXPERIMENT, check_experiment


class ExperimentForm(SettingsForm):
    """An experiment's settings. It offers only named backbones: a page must not point a worker at a folder."""

    def __init__(self, study: Study, kind: str, data: Any = None) -> None:
        super().__init__(data, auto_id=f"{kind}-%s")
        self.study, self.kind = study, kind
        for setting in fields(EXPERIMENTS[kind]):
            self.add_setting(setting, choices=SUGGESTED_BACKBONES if setting.name == "backbone" else None)

    def check(self) -> None:
        check_experiment(self.kind, EXPERIMENTS[self.kind](**self.given()).backbone)
        self._check_study()

    def _check_study(self) -> None:
        """A study's own clicks need no labels."""
        chosen = self.given()
        if chosen.get("source") == "log":
            if not stream_of(self.study).total:
                raise HowhardError("the study has no clicks; add a log on the Imports page, or choose the emulator")
        elif 0 < chosen.get("photos", 0) < MIN_IN_EXPERIMENT:
            raise HowhardError(f"an experiment needs at least {MIN_IN_EXPERIMENT} photos; raise Photos, or empty it")
        else:
            need_labelled_photos(self.study, MIN_IN_EXPERIMENT)

    def job_arguments(self) -> dict[str, Any]:
        return {"kind": self.kind, "chosen": self.given(), "quick": "quick" in self.data}
