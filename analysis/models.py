"""Each feature has its own models. Django looks for them here."""

import analysis.batches.models
import analysis.comparison.models
import analysis.concepts.models
import analysis.experiments.models
import analysis.findings.models
import analysis.predictors.models
import analysis.reports.models
import analysis.scores.models  # noqa: F401
