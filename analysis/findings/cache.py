"""What is slow to compute is kept until its inputs change."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from analysis.findings.models import Finding
from annotation.models import Study
from howhard import __version__


def cached(study: Study, name: str, inputs: object, compute: Callable[[], Any]) -> Any:
    text = _text(study, name, inputs)
    return json.loads(text) if text is not None else keep(study, name, inputs, compute())


def kept(study: Study, name: str, inputs: object) -> Any:
    """For what only a job may compute. None where it has not."""
    return json.loads(_text(study, name, inputs) or "null")


def keep(study: Study, name: str, inputs: object, value: Any) -> Any:
    """Returns the value as it will be read."""
    text = json.dumps(value)
    Finding.objects.update_or_create(study=study, name=name, defaults={"inputs": _key(inputs, text), "value": text})
    return json.loads(text)


def _text(study: Study, name: str, inputs: object) -> str | None:
    key, text = study.findings.filter(name=name).values_list("inputs", "value").first() or ("", "")
    return text if key == _key(inputs, text) else None


def _key(inputs: object, text: str) -> str:
    """It covers the finding too, so that a damaged one is computed again."""
    return hashlib.sha256(f"{(__version__, inputs)!r}{text}".encode()).hexdigest()
