from annotation.models import Study
from howhard.command import StudyCommand


class ScoresCommand(StudyCommand):
    """A command that uses the active score set."""

    def warn_if_out_of_date(self, study: Study) -> None:
        """Any other set is scored again before it is used."""
        if (active := study.score_sets.of_people()) and not active.follows_answers and active.is_out_of_date:
            self.warn(
                f"The trusted answers have changed since {active} was made. It stays in use until you score again."
            )
