"""Running a study on Prolific through its API. Without a token, none of this runs."""
