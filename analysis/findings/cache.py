"""What is slow to compute is kept until its inputs change."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from analysis.findings.models import Finding
from annotation.models import Study
from howhard import __version__


def cached(study: Study, name: str, inputs: object, compute: Callable[[], Any]) -> Any:
    key = hashlib.sha256(repr((__version__, inputs)).encode()).hexdigest()
    text = study.findings.filter(name=name, inputs=key).values_list("value", flat=True).first()
    if text is None:
        text = json.dumps(compute())
        Finding.objects.update_or_create(study=study, name=name, defaults={"inputs": key, "value": text})
    return json.loads(text)
