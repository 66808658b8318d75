"""The sparse fit against the textbook formulas, with dense matrices."""

import numpy as np
import pytest
from scipy.optimize import minimize

from analysis.stats import crossed

pytestmark = pytest.mark.database_free

PEOPLE, IMAGES = 30, 80


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    image = np.repeat(np.arange(IMAGES), 4)
    person = rng.permutation(len(image)) % PEOPLE
    covariate = rng.normal(size=len(image))
    covariate -= covariate.mean()
    loading = np.where(rng.random(len(image)) < 0.2, 0.4, 1)
    y = 7 + 0.1 * covariate + rng.normal(0, 0.4, PEOPLE)[person] + loading * rng.normal(0, 0.3, IMAGES)[image]
    y += rng.normal(0, 0.2, len(y))
    dense = (
        np.column_stack([np.ones(len(y)), covariate]),
        np.eye(PEOPLE)[person],
        loading[:, None] * np.eye(IMAGES)[image],
    )
    return (crossed.Design(person, image, covariate[:, None]), y, loading), dense


def covariance(dense, person, image, noise):
    _, people, images = dense
    return person * people @ people.T + image * images @ images.T + noise * np.eye(len(people))


def generalised_least_squares(fixed, inverse, y):
    information = fixed.T @ inverse @ fixed
    slopes = np.linalg.solve(information, fixed.T @ inverse @ y)
    return slopes, y - fixed @ slopes, information


@pytest.mark.parametrize(("exact_up_to", "tolerance"), [(PEOPLE, 1e-6), (0, 0.1)], ids=["inverse", "propagation"])
def test_effects_and_their_variances(study, monkeypatch, exact_up_to, tolerance):
    monkeypatch.setattr(crossed, "EXACT_UP_TO", exact_up_to)
    monkeypatch.setattr(crossed, "SLOPE_PRIOR_VARIANCE", 1e9)
    (design, y, loading), (fixed, _, images) = study
    fit = crossed.fit_crossed(design, y, loading)
    inverse = np.linalg.inv(covariance(study[1], fit.person_variance, fit.image_variance, fit.noise_variance))
    slopes, left, _ = generalised_least_squares(fixed, inverse, y)
    np.testing.assert_allclose(fit.slopes, slopes[1:], atol=1e-3)
    np.testing.assert_allclose(fit.image_effects, fit.image_variance * images.T @ inverse @ left, atol=1e-3)
    variances = fit.image_variance - fit.image_variance**2 * np.diag(images.T @ inverse @ images)
    ratios = variances * (fit.image_precision + 1 / fit.image_variance)
    assert np.median(np.abs(ratios - 1)) < tolerance


def test_the_variances_maximise_the_restricted_likelihood(study):
    (design, y, loading), dense = study

    def deviance(log_variances):
        total = covariance(dense, *np.exp(log_variances))
        inverse = np.linalg.inv(total)
        _, left, information = generalised_least_squares(dense[0], inverse, y)
        return np.linalg.slogdet(total)[1] + np.linalg.slogdet(information)[1] + left @ inverse @ left

    best = minimize(deviance, np.log([0.16, 0.09, 0.04]), method="L-BFGS-B", tol=1e-6).x
    fit = crossed.fit_crossed(design, y, loading)
    np.testing.assert_allclose([fit.person_variance, fit.image_variance, fit.noise_variance], np.exp(best), rtol=0.04)


def test_uneven_noise_does_not_hide_a_weak_image_effect():
    rng = np.random.default_rng(0)
    image = np.repeat(np.arange(10_000), 2)
    person = rng.permutation(len(image)) // 10
    y = rng.normal(0, 0.08, 10_000)[image] + rng.normal(0, rng.uniform(0.15, 0.3, 2000)[person])
    fit = crossed.fit_crossed(crossed.Design(person, image, np.zeros((len(y), 0))), y, own_noise=True)
    assert np.sqrt(fit.image_variance) == pytest.approx(0.08, abs=0.01)
