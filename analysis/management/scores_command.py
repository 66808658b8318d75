from analysis.freshness import OUT_OF_DATE, is_out_of_date
from analysis.models import ScoreSet
from annotation.models import Study
from howhard.command import StudyCommand


class ScoresCommand(StudyCommand):
    """A command that makes or uses score sets, and says when the active one is not what the user would expect."""

    def warn_if_out_of_date(self, study: Study) -> None:
        if (active := study.score_sets.active()) and is_out_of_date(active):
            self.warn(OUT_OF_DATE)

    def warn_if_not_active(self, score_set: ScoreSet) -> None:
        if (active := score_set.study.score_sets.active()) != score_set:
            self.warn(f"Reports, exports and training still use {active}; the Scores page can change that.")
