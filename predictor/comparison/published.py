"""Table 4 of Ionescu et al., CVPR 2016, to show beside our own figures. Nothing is computed from these."""

from typing import Any

NEAR_COMPARISON = (
    "The paper's figures are a near comparison, not the same experiment: it used all 11,540 VOC 2012 photos, "
    "a split of its own, VGG-f and VGG-16 on 224-pixel crops, and other edge and objectness detectors."
)
_ROWS = {
    "random": ("Random scores", 0.002, 0.458),
    "area": ("Image area", 0.052, None),
    "file_size": ("Image file size", 0.106, None),
    "objectness": ("Objectness", 0.238, None),
    "edges": ("Edge strengths", 0.240, None),
    "segments": ("Number of segments", 0.271, None),
    "combination": ("Combination with nu-SVR", 0.299, 0.264),
    "first.krr": ("VGG-f + KRR", 0.345, 0.259),
    "first.svr": ("VGG-f + nu-SVR", 0.440, 0.236),
    "first.pyramid": ("VGG-f + pyramid + nu-SVR", 0.458, 0.234),
    "first.flip": ("VGG-f + pyramid + flip + nu-SVR", 0.459, 0.233),
    "second.svr": ("VGG-vd + nu-SVR", 0.442, 0.235),
    "second.pyramid": ("VGG-vd + pyramid + nu-SVR", 0.467, 0.232),
    "second.flip": ("VGG-vd + pyramid + flip + nu-SVR", 0.468, 0.231),
    "joined": ("VGG-f + VGG-vd + pyramid + flip + nu-SVR", 0.472, 0.231),
}
_ACROSS_CLASSES = {
    "combination": ("Combination with nu-SVR", 0.270, None),
    "recipe": ("CNN features + nu-SVR", 0.427, None),
}


def published(key: str, across_classes: bool = False) -> dict[str, Any] | None:
    row = (_ACROSS_CLASSES if across_classes else _ROWS).get(key)
    return dict(zip(("label", "tau", "mse"), row, strict=True)) if row else None
