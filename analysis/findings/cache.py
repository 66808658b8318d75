"""What is slow to compute is kept until its inputs change."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from analysis.findings.models import Finding
from annotation.models import Study
from howhard import __version__


def cached(study: Study, name: str, inputs: object, compute: Callable[[], Any]) -> Any:
    def key(text: str) -> str:
        """It covers the finding too, so that a damaged one is computed again."""
        return hashlib.sha256(f"{(__version__, inputs)!r}{text}".encode()).hexdigest()

    stored_key, text = study.findings.filter(name=name).values_list("inputs", "value").first() or ("", "")
    if stored_key != key(text):
        text = json.dumps(compute())
        Finding.objects.update_or_create(study=study, name=name, defaults={"inputs": key(text), "value": text})
    return json.loads(text)
