"""A linear mixed model with crossed effects, in time and memory linear in the number of answers.

    y = covariates @ slopes + person + image + noise
    person ~ N(0, person variance),  image ~ N(0, image variance),  noise ~ N(0, that person's noise variance)

Each round does three things, until nothing moves:

1. solves Henderson's equations for the effects, by conjugate gradients with the images eliminated;
2. finds each effect's posterior variance, by Gaussian belief propagation between people and images;
3. moves the variances towards the maximum of the restricted likelihood (a Fellner-Schall step, lengthened to a
   Fisher scoring step). A weak prior, p(sd) ~ sd * exp(-sd^2 / (2 var y)), keeps them off zero in tiny studies.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

MAX_ROUNDS = 60
TOLERANCE = 1e-3
"""On the change of a log variance, and of an image's effect in standard deviations of y."""
SLOPE_PRIOR_VARIANCE = 0.1
"""On the standardised scale. Keeps a covariate from explaining away a study of a handful of answers."""
LEAST_VARIANCE = 1e-4
"""As a share of the variance of y, so that data with no noise still give finite weights."""


class Design:
    """Who answered what. `person` and `image` are codes from 0 with none unused; covariates are centred."""

    def __init__(self, person: np.ndarray, image: np.ndarray, covariates: np.ndarray) -> None:
        self.person, self.image = person, image
        self.people, self.images = int(person.max()) + 1, int(image.max()) + 1
        self.covariate_sd = np.where(covariates.std(axis=0) > 0, covariates.std(axis=0), 1.0)
        fixed = np.column_stack([np.ones(len(person)), covariates / self.covariate_sd])
        self.by_image = _indicators(image)
        self.by_rest = sparse.hstack([_indicators(person), sparse.csr_array(fixed)], format="csr")
        self.squared_rest = self.by_rest.power(2)
        # Belief propagation needs one edge a pair, however often the person saw the image.
        pairs, self.pair, self.repeats = np.unique(
            image.astype(np.int64) * self.people + person, return_inverse=True, return_counts=True
        )
        self.pair_image, self.pair_person = np.divmod(pairs, self.people)


@dataclass(frozen=True)
class CrossedFit:
    level: float
    """The expected y of the average image, from the people who took part."""
    slopes: np.ndarray
    person_effects: np.ndarray
    image_effects: np.ndarray
    image_precision: np.ndarray
    """What the answers alone say about each image: 1 / variance, with the doubt about its people included."""
    residuals: np.ndarray
    """Divided by their person's noise SD."""
    person_variance: float
    image_variance: float
    noise_variance: float
    """That of a typical answer."""
    clipped: int

    @property
    def image_evidence(self) -> np.ndarray:
        """Each image's effect before shrinkage."""
        return self.image_effects * (1 + 1 / (self.image_variance * self.image_precision))


def fit_crossed(design: Design, y: np.ndarray, own_noise: bool = False, clip: float = np.inf) -> CrossedFit:
    """Fit `y`, which must vary.

    With `own_noise`, each person has a noise variance of their own. A residual counts for at most `clip` noise SDs.
    """
    centre, scale = y.mean(), y.std()
    y = working = (y - centre) / scale
    person_variance = image_variance = common_noise = 1 / 3
    noise = np.full(design.people, common_noise)
    rest, images = np.zeros(design.by_rest.shape[1]), np.zeros(design.images)
    person_doubt = np.zeros(len(design.repeats))
    for _ in range(MAX_ROUNDS):
        before, images_before = np.array([person_variance, image_variance, common_noise]), images
        rest, images = _solve(design, working, noise, person_variance, image_variance, rest, accuracy=0.05)
        person_doubt, image_precision, person_precision, leverage = _propagate(
            design, noise, person_variance, image_variance, person_doubt
        )
        fitted = design.by_rest @ rest + images[design.image]
        limit = clip * np.sqrt(noise)[design.person]
        residuals = np.clip(y - fitted, -limit, limit)
        working = fitted + residuals
        person_variance = _next_variance(person_variance, rest[: design.people], person_precision)
        image_variance = _next_variance(image_variance, images, image_precision)
        squares = np.bincount(design.person, residuals**2)
        freedom = np.bincount(design.pair_person, design.repeats - leverage)
        common_noise = max((squares.sum() + common_noise) / (freedom.sum() + common_noise), LEAST_VARIANCE)
        noise = _own_noise(squares, freedom, common_noise) if own_noise else np.full(design.people, common_noise)
        moved = np.abs(np.log([person_variance, image_variance, common_noise] / before)).max()
        if max(moved, np.abs(images - images_before).max()) < TOLERANCE:
            break
    rest, images = _solve(design, working, noise, person_variance, image_variance, rest, accuracy=1e-5)
    _, image_precision, _, _ = _propagate(design, noise, person_variance, image_variance, person_doubt)
    others = design.by_rest @ rest
    left = (working - others - images[design.image]) / np.sqrt(noise)[design.person]
    return CrossedFit(
        level=float(centre + scale * others.mean()),
        slopes=scale * rest[design.people + 1 :] / design.covariate_sd,
        person_effects=scale * rest[: design.people],
        image_effects=scale * images,
        image_precision=image_precision / scale**2,
        residuals=left,
        person_variance=float(person_variance * scale**2),
        image_variance=float(image_variance * scale**2),
        noise_variance=float(common_noise * scale**2),
        clipped=int((np.abs(y - fitted) > limit).sum()),
    )


def _indicators(codes: np.ndarray) -> sparse.csr_array:
    rows = np.arange(len(codes) + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(len(codes)), codes.astype(np.int32), rows))


def _solve(
    design: Design,
    y: np.ndarray,
    noise: np.ndarray,
    person_variance: float,
    image_variance: float,
    start: np.ndarray,
    accuracy: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The people's effects followed by the intercept and slopes, and the images' effects."""
    weights = (1 / noise)[design.person]
    to_images, to_rest = design.by_image.T, design.by_rest.T
    image_total = to_images @ weights + 1 / image_variance
    prior = np.full(len(start), 1 / SLOPE_PRIOR_VARIANCE)
    prior[: design.people], prior[design.people] = 1 / person_variance, 0

    def image_effects(values: np.ndarray) -> np.ndarray:
        return to_images @ (weights * values) / image_total

    def pull(values: np.ndarray) -> np.ndarray:
        return to_rest @ (weights * (values - design.by_image @ image_effects(values)))

    shape = (len(start), len(start))
    equations = LinearOperator(shape, lambda v: pull(design.by_rest @ v) + prior * v, dtype=float)
    diagonal = design.squared_rest.T @ weights + prior
    gradient = pull(y - design.by_rest @ start) - prior * start
    step, _ = cg(equations, gradient, rtol=accuracy, atol=1e-9, maxiter=300, M=sparse.diags_array(1 / diagonal))
    rest = start + step
    return rest, image_effects(y - design.by_rest @ rest)


def _propagate(
    design: Design, noise: np.ndarray, person_variance: float, image_variance: float, person_doubt: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """One sweep. A pair's `doubt` is the variance of its person, or image, given every other pair.

    Returns the new doubt, the precision that the answers give each image and each person, and each pair's leverage.
    """
    pair_noise = noise[design.pair_person] / design.repeats
    to_image = 1 / (pair_noise + person_doubt)
    image_precision = np.bincount(design.pair_image, to_image)
    image_doubt = 1 / ((image_precision + 1 / image_variance)[design.pair_image] - to_image)
    to_person = 1 / (pair_noise + image_doubt)
    person_precision = np.bincount(design.pair_person, to_person)
    person_doubt = 1 / ((person_precision + 1 / person_variance)[design.pair_person] - to_person)
    doubt = person_doubt + image_doubt
    return person_doubt, image_precision, person_precision, doubt / (doubt + pair_noise)


def _next_variance(variance: float, effects: np.ndarray, precision: np.ndarray) -> float:
    known = variance * precision / (1 + variance * precision)
    # The intercept takes one effect's worth of freedom.
    share = 1 - 1 / len(effects)
    observed, expected = effects @ effects / variance + 1, share * known.sum() + variance
    stride = max(0.8 * expected / (share * known @ known + variance + 1), 1)
    step = np.clip(stride * np.log(observed / expected), -1, 1)
    return max(float(variance * np.exp(step)), LEAST_VARIANCE)


def _own_noise(squares: np.ndarray, freedom: np.ndarray, common: float) -> np.ndarray:
    """Each person's noise variance, shrunk to the common one as far as people differ only by chance."""
    excess = ((squares / common - freedom) ** 2 - 2 * freedom).sum() / (freedom * (freedom + 2)).sum()
    prior_freedom = 2 + 2 / np.clip(excess, 0.002, 1)
    return (squares + prior_freedom * common) / (freedom + prior_freedom)
