from dataclasses import fields
from typing import Any

from howhard.web.forms import SettingsForm
from predictor.backbone_spec import SUGGESTED_BACKBONES
from predictor.experiments.settings import EXPERIMENTS
from predictor.requirements import check_experiment


class ExperimentForm(SettingsForm):
    """An experiment's settings. It offers only named backbones: a page must not point a worker at a folder."""

    def __init__(self, kind: str, data: Any = None) -> None:
        super().__init__(data, auto_id=f"{kind}-%s")
        self.kind = kind
        for setting in fields(EXPERIMENTS[kind]):
            self.add_setting(setting, choices=SUGGESTED_BACKBONES if setting.name == "backbone" else None)

    def check(self) -> None:
        check_experiment(self.kind, EXPERIMENTS[self.kind](**self.given()).backbone)

    def job_arguments(self) -> dict[str, Any]:
        return {"kind": self.kind, "chosen": self.given(), "quick": "quick" in self.data}
