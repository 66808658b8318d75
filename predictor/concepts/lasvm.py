"""LASVM in bounded memory. `steps` has the algorithm; this keeps its arrays, and decides what gives way."""

import hashlib
from dataclasses import dataclass

import numpy as np

from predictor.concepts import steps
from predictor.concepts.kernels import Expansion, Kernel, squares
from predictor.concepts.table import ALPHA, BOUND, GRADIENT, KEY, LAST_SEEN, ROWS, SQUARE

_FADES_A_HALF_LIFE = 16
_STEPS_AT_A_TIME = 20_000  # compiled code does not see Ctrl-C
_MOST_FINISHING_STEPS = 10_000_000  # as in libsvm


@dataclass(frozen=True)
class Rules:
    c: float
    kernel: Kernel
    budget: int
    """The most support vectors. As many other examples are kept in reserve."""
    tol: float = 1e-3
    reprocess: int = 10
    half_life: int | None = None
    """In examples."""


def example_key(vector: np.ndarray, positive: bool) -> float:
    """53 bits of a hash, which a float holds exactly. Adding 0 makes -0 and 0 one value."""
    digest = hashlib.blake2b((vector + 0).tobytes(), digest_size=8, salt=bytes([positive])).digest()
    return float(int.from_bytes(digest) >> 11)


class Lasvm:
    def __init__(self, rules: Rules, vectors: np.ndarray, table: np.ndarray, working: int, clock: int) -> None:
        """Goes on from a state. `empty` begins one."""
        self.rules, self.working, self.kept, self.clock = rules, working, len(vectors), clock
        self.vectors, self.table = np.array(vectors, order="C"), np.array(table, order="C")
        held = self.vectors[:working]
        self.gram = rules.kernel(held, held, self.table[SQUARE, :working]).astype(np.float32, order="C")

    @classmethod
    def empty(cls, rules: Rules, width: int, dtype: np.typing.DTypeLike = np.float32) -> "Lasvm":
        return cls(rules, np.empty((0, width), dtype), np.empty((len(ROWS), 0)), 0, 0)

    def learn(self, vector: np.ndarray, positive: bool, weight: float = 1.0) -> None:
        """One online iteration. An example that is still kept has its bound raised, and takes no more room."""
        rules, key = self.rules, example_key(vector, positive)
        self.clock += 1
        if rules.half_life and self.clock % (every := max(rules.half_life // _FADES_A_HALF_LIFE, 1)) == 0:
            self._fade(0.5 ** (every / rules.half_life))
        if not 0 <= (at := self._find(key)) < self.working:
            if self.working == rules.budget:
                self._make_room()
                at = self._find(key)
            at = self._admit(at if at >= 0 else self._keep(vector, key), positive)
        self.table[BOUND, at] += rules.c * weight * (1 if positive else -1)
        self.table[LAST_SEEN, at] = self.clock
        steps.process(self.table, self.gram, self.working, at, rules.tol)
        steps.reprocess(self.table, self.gram, self.working, rules.tol, rules.reprocess)
        self._prune()

    def finish(self) -> bool:
        """The finishing step, which also takes back each example of the reserve that now violates. False if cut off.

        Without the reserve an early non-support vector would be lost for good, and the result only near libsvm's.
        """
        for _ in range(_MOST_FINISHING_STEPS // _STEPS_AT_A_TIME):
            diagonal = self.gram.diagonal()[: self.working].astype(np.float64)
            if not steps.converge(self.table, self.gram, diagonal, self.rules.tol, _STEPS_AT_A_TIME):
                continue
            if self.working == self.rules.budget:  # not otherwise: rounding could send one example to and fro
                self._prune()
            if not (recalled := self._violators()[: self.rules.budget - self.working]).size:
                self._prune()
                return True
            for key in recalled:
                at = self._find(key)
                self._admit(at, self.table[BOUND, at] > 0)
        return False

    def knows(self, vector: np.ndarray, positive: bool) -> bool:
        return self._find(example_key(vector, positive)) >= 0

    def positives(self) -> np.ndarray:
        """The vectors of those that it still keeps."""
        return self.vectors[: self.kept][self.table[BOUND, : self.kept] > 0]

    @property
    def bias(self) -> float:
        """As libsvm takes it. Before finishing, that is steadier than the middle of the most violating pair."""
        alpha, bound, gradient = self.table[:, : self.working][[ALPHA, BOUND, GRADIENT]]
        if (free := gradient[(alpha != 0) & (alpha != bound)]).size:
            return float(free.mean())
        _, highest, _, lowest = steps.extremes(self.table, self.working)
        ends = [end for end in (highest, lowest) if np.isfinite(end)]
        return sum(ends) / max(len(ends), 1)

    @property
    def support(self) -> np.ndarray:
        return np.flatnonzero(self.table[ALPHA, : self.working])

    @property
    def objective(self) -> float:
        alpha, gradient = self.table[[ALPHA, GRADIENT], : self.working]
        return float(np.abs(alpha).sum() + alpha @ gradient) / 2

    def expansion(self) -> Expansion:
        """A view, which the next example spoils."""
        return Expansion(self.rules.kernel, self.vectors[: self.working], self.table[ALPHA, : self.working], self.bias)

    def state(self) -> tuple[np.ndarray, np.ndarray, int, int]:
        """The constructor's arguments after the rules. The kernel cache is left out, and is made again."""
        return self.vectors[: self.kept], self.table[:, : self.kept], self.working, self.clock

    def __reduce__(self) -> tuple:
        return type(self), (self.rules, *self.state())

    def _find(self, key: float) -> int:
        found = self.table[KEY, : self.kept] == key
        return at if self.kept and found[at := int(found.argmax())] else -1

    def _keep(self, vector: np.ndarray, key: float) -> int:
        """Puts a new example in the reserve. Once that is full, it replaces the one that was seen longest ago."""
        if self.kept == 2 * self.rules.budget:
            at = self.working + int(self.table[LAST_SEEN, self.working : self.kept].argmin())
        else:
            at, self.kept = self.kept, self.kept + 1
        if at == len(self.vectors):
            more = min(max(at, 64), 2 * self.rules.budget - at)
            self.vectors = np.pad(self.vectors, ((0, more), (0, 0)))
            self.table = np.ascontiguousarray(np.pad(self.table, ((0, 0), (0, more))))
        self.vectors[at], self.table[:, at] = vector, 0
        self.table[SQUARE, at], self.table[KEY, at] = squares(vector), key
        return at

    def _admit(self, example: int, positive: bool) -> int:
        """From the reserve to the working set, at the cost of one kernel row."""
        at, self.working = self.working, self.working + 1
        if at == len(self.gram):
            self.gram = np.ascontiguousarray(np.pad(self.gram, (0, min(max(at // 2, 64), self.rules.budget - at))))
        steps.swap(self.table, self.vectors.view(np.uint8), example, at)
        held = slice(self.working)
        self.gram[at, held] = self.rules.kernel(self.vectors[at], self.vectors[held], self.table[SQUARE, held])
        steps.admit(self.table, self.gram, at, 1.0 if positive else -1.0)
        return at

    def _make_room(self) -> None:
        """A non-support vector goes to the reserve; failing that, the oldest support vector is forgotten."""
        alpha, last_seen = self.table[ALPHA, : self.working], self.table[LAST_SEEN, : self.working]
        at = int(np.where(alpha == 0, -1, last_seen).argmin())
        if forgotten := alpha[at] != 0:
            steps.unlearn(self.table, self.gram, self.working, at)
        self.working = steps.retire(self.table, self.gram, self.vectors.view(np.uint8), self.working, at)
        if forgotten:
            self.kept -= 1
            steps.swap(self.table, self.vectors.view(np.uint8), self.working, self.kept)

    def _prune(self) -> None:
        self.working = steps.prune(self.table, self.gram, self.vectors.view(np.uint8), self.working)

    def _fade(self, share: float) -> None:
        """Scaling the coefficients with their bounds keeps them feasible, and the gradients follow without a kernel."""
        table = self.table[:, : self.kept]
        labels = np.sign(table[BOUND])
        table[GRADIENT] = labels - share * (labels - table[GRADIENT])
        table[ALPHA] *= share
        table[BOUND] = labels * np.maximum(np.abs(table[BOUND]) * share, np.finfo(float).tiny)

    def _violators(self) -> np.ndarray:
        """The keys of the reserve's examples that would be in a violating pair or would move the bias, worst first."""
        reserve, expansion = slice(self.working, self.kept), self.expansion()
        labels = np.sign(self.table[BOUND, reserve])
        gradients = labels - (expansion(self.vectors[reserve]) - expansion.bias)
        _, highest, _, lowest = steps.extremes(self.table, self.working)
        beyond = np.where(labels > 0, gradients - highest, lowest - gradients) - self.rules.tol
        return self.table[KEY, reserve][np.argsort(-beyond)[: np.count_nonzero(beyond > 0)]]
