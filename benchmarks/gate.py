"""What the gate does to simulated people: `python -m benchmarks.gate`."""

import numpy as np

from annotation.collecting.gate import Answer, Gate

PEOPLE = 10_000
RULES = ("evidence", "replicate", "paper", "gold", "sure")
PEOPLE_KINDS = {
    "right 93% of the time": (0.93, 0.93),
    "drew hard images: 97% on gold, 88% on the rest": (0.97, 0.88),
    "careless: right 80% of the time": (0.8, 0.8),
}


def gold_places(answers: int) -> np.ndarray:
    """Ten first, then as the default study hides its other 46 among 290."""
    place = np.arange(answers)
    return (place < 10) | (np.floor((place - 9) * 46 / 290) > np.floor((place - 10) * 46 / 290))


def shares(rule: str, answers: int, on_gold: float, on_the_rest: float) -> tuple[float, float]:
    """The share stopped early, and the share not trusted in the end, of people with these accuracies."""
    gold = gold_places(answers)
    outcomes = np.random.default_rng(0).random((PEOPLE, answers)) < np.where(gold, on_gold, on_the_rest)
    gate = Gate(rule=rule)
    verdicts = [gate.judge(list(map(Answer, person, gold.tolist())), has_left=True) for person in outcomes.tolist()]
    return float(np.mean([v.stop for v in verdicts])), float(np.mean([v.standing != "trusted" for v in verdicts]))


def main() -> None:
    print(f"{PEOPLE:,} simulated people a figure.\n")
    print(f"Right 93% of the time, stopped within 300 answers: {shares('paper', 300, 0.93, 0.93)[0]:.1%}")
    print(f"Guessers stopped within 20 answers: {shares('paper', 20, 0.5, 0.5)[0]:.1%}")
    print(f"\nNot trusted in the end:\n\n| person | answers | {' | '.join(RULES)} |\n{'|---' * (2 + len(RULES))}|")
    for name, accuracies in PEOPLE_KINDS.items():
        for answers in (50, 94, 300):
            cells = " | ".join(f"{shares(rule, answers, *accuracies)[1]:.1%}" for rule in RULES)
            print(f"| {name} | {answers} | {cells} |")


if __name__ == "__main__":
    main()
