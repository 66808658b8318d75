"""The model's score, with a standard error.

Log times and wrong answers each get a crossed model (see crossed.py):

    log time, or wrong = annotator + image + No question + practice * log(place in the sitting) + noise

    score = the image's expected log time in ms + penalty * SD of one person's log times * its expected error rate

The time of a wrong answer may say less about its image than that of a right one; the share is estimated. An answer
also shows its image only as far as its person is trusted to follow the images (see following.py). A time that reached a
limit is censored, and a time-out is neither right nor wrong.

An image's two effects are correlated, so each is evidence about the other. With T their 2x2 covariance, m the
image's two unshrunk effects, N the covariance of the noise in m, and c = (1, penalty * SD):

    score = level + g'm,   g = (T + N)^-1 T c,   standard error^2 = c'Tc - 2 g'Tc + g'(T + N)g
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.cleaning import CleaningSettings
from analysis.stats.crossed import CrossedFit, Design, fit_crossed
from analysis.stats.responses import covariates_of
from howhard.setting_fields import setting

CLIP = 2.0
"""A lapse of attention counts as a time this many noise SDs from the expected one."""
USUAL_CORRELATION, USUAL_CORRELATION_SD = 0.5, 0.3
"""The prior on how closely slow images and misjudged images coincide; it matters only in small studies."""
USUAL_LOADING, USUAL_LOADING_SD, LEAST_LOADING = 0.5, 0.5, 0.01
"""The prior on how much of an image's effect shows in the time of a wrong answer."""
COLUMNS = {"image": object, "score": float, "answers": int, "wrong": int, "standard_error": float}


@dataclass(frozen=True)
class ModelSettings(CleaningSettings):
    penalty: float = setting(0.5, "the standard deviations that a wrong answer adds")


def model_scores(responses: pd.DataFrame, settings: ModelSettings) -> tuple[pd.DataFrame, dict[str, float]]:
    """Scores of cleaned responses, and the fitted figures that are worth reporting."""
    if responses.empty:
        return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS), {"reliability": 0.0}
    image, images = pd.factorize(responses["image"], sort=True)
    # In the images' order, the fit walks through memory instead of jumping.
    order = np.argsort(image, kind="stable")
    covariates = covariates_of(responses)
    design = Design(pd.factorize(responses["annotator"])[0][order], image[order], covariates[order])
    trust = responses["trust"].to_numpy()[order]
    timed_out, censored = responses["rt_ms"].isna().to_numpy()[order], responses["censored"].to_numpy()[order]
    wrong = ~responses["correct"].to_numpy()[order] & ~timed_out
    log_times = np.log(responses["capped_ms"].to_numpy())[order]
    error_rate = wrong[~timed_out].mean()
    mixed = 0 < error_rate < 1

    wrong_loading = _wrong_loading(design, log_times, censored, wrong, trust) if mixed else 1.0
    loading = trust * np.where(wrong, wrong_loading, 1.0)
    times = fit_crossed(design, log_times, loading, own_noise=True, clip=CLIP, censored=censored)
    weight = settings.penalty * np.sqrt(times.image_variance + times.noise_variance)
    figures = {
        "typical_ms": np.exp(times.level),
        "image_sd": np.sqrt(times.image_variance),
        "annotator_sd": np.sqrt(times.person_variance),
        "noise_sd": np.sqrt(times.noise_variance),
        "error_rate": error_rate,
    }
    if discounted := round((1 - trust).sum()):
        figures["discounted"] = discounted
    if censored.any():
        figures |= {"censored": censored.sum(), "lapses": round(times.lapses)}
    for name, column, slope in zip(("no_time_ratio", "practice_time_ratio"), covariates.T, times.slopes, strict=True):
        if column.any():
            figures[name] = np.exp(slope)
    if mixed:
        errors = fit_crossed(design, np.where(timed_out, -np.inf, wrong), trust, censored=timed_out)
        chance = _chance_correlation(design, times, loading, errors, trust)
        effects, variances, correlation = _joined(times, errors, chance, weight)
        figures |= {"time_error_correlation": correlation, "wrong_time_loading": wrong_loading}
        level = times.level + weight * errors.level
    else:
        effects, variances = times.image_effects, 1 / (times.image_precision + 1 / times.image_variance)
        level = times.level + weight * error_rate
    figures["reliability"] = effects.var() / (effects.var() + variances.mean())

    scores = pd.DataFrame(
        {
            "image": images,
            "score": level + effects,
            "answers": np.bincount(design.image),
            "wrong": np.bincount(design.image, wrong).astype(int),
            "standard_error": np.sqrt(variances),
        }
    )
    return scores, {name: np.asarray(value).item() for name, value in figures.items()}


def _wrong_loading(
    design: Design, log_times: np.ndarray, censored: np.ndarray, wrong: np.ndarray, trust: np.ndarray
) -> float:
    """The slope of wrong answers' times on their images' effects, as the right answers show them."""
    right = fit_crossed(design, log_times, np.where(wrong, LEAST_LOADING, trust), censored=censored)
    effects = right.image_effects[design.image[wrong]]
    effects = (effects - effects.mean()) * trust[wrong]
    weights, prior = effects / (1 / right.weights[wrong] + right.image_variance / 2), USUAL_LOADING_SD**-2
    slope = (weights @ right.adjusted[wrong] + prior * USUAL_LOADING) / (weights @ effects + prior)
    return float(np.clip(slope, LEAST_LOADING, 1))


def _chance_correlation(
    design: Design, times: CrossedFit, loading: np.ndarray, errors: CrossedFit, trust: np.ndarray
) -> float:
    """Of time and error within an image: one answer can be both slow and wrong for no fault of the image."""

    def within(fit: CrossedFit, loading: np.ndarray) -> np.ndarray:
        pull = loading * fit.weights
        means = np.bincount(design.image, pull * fit.adjusted) / np.bincount(design.image, pull * loading)
        return (fit.adjusted - loading * means[design.image]) * loading * np.sqrt(fit.weights)

    slow, wrong = within(times, loading), within(errors, trust)
    # Ten answers' worth of no correlation steadies a small study.
    return float(np.clip(slow @ wrong / (np.sqrt((slow @ slow) * (wrong @ wrong)) + 10), -0.9, 0.9))


def _joined(
    times: CrossedFit, errors: CrossedFit, chance: float, weight: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each image's time effect + `weight` * error effect, its variance, and the two effects' correlation."""
    evidence = np.column_stack([times.image_evidence, errors.image_evidence])
    own = np.array([times.image_variance, errors.image_variance])
    noise = 1 / np.column_stack([times.image_precision, errors.image_precision])
    shared_noise = chance * np.sqrt(noise.prod(axis=1))

    trust = own.prod() / (own + noise).prod(axis=1)
    seen = (evidence.prod(axis=1) - shared_noise) / np.sqrt(own.prod())
    prior = USUAL_CORRELATION_SD**-2
    correlation = float(np.clip((trust @ seen + prior * USUAL_CORRELATION) / (trust.sum() + prior), -0.95, 0.95))
    shared = correlation * np.sqrt(own.prod())

    target = np.array([1, weight])
    with_target = np.array([[own[0], shared], [shared, own[1]]]) @ target
    total, cross = own + noise, (shared + shared_noise)[:, None]
    gains = (total[:, ::-1] * with_target - cross * with_target[::-1]) / (total.prod(axis=1)[:, None] - cross**2)
    # A correlation must not turn slowness or errors into evidence that an image is easy.
    gains = np.maximum(gains, 0.1 * target * own / total)
    spread = (gains**2 * total).sum(axis=1) + 2 * cross[:, 0] * gains.prod(axis=1)
    return (gains * evidence).sum(axis=1), target @ with_target - 2 * gains @ with_target + spread, correlation
