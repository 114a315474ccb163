"""A verdict for each tap."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tapper.dataset import Tap, TapSet, load_taps
from tapper.manifest import read_manifest
from tapper.models import as_model
from tapper_export.model import Model
from tapper_firmware import quality


@dataclass(frozen=True, slots=True)
class Verdict:
    """`label` is the best class whatever the status, and empty only where there was no tap."""

    tap: Tap
    label: str
    confidence: float
    status: str


def predict(model: Model | str | Path, *paths: str | Path) -> list[Verdict]:
    """Each path is a recording or a DATA folder."""
    model = as_model(model)
    entries = [entry for path in paths for entry in read_manifest(path)]
    return verdicts(model, load_taps(entries, model.recipe))


def verdicts(model: Model, taps: TapSet) -> list[Verdict]:
    scores = model.scores(model.features(taps.levels))
    odds = np.sort(np.exp(scores - scores.max(axis=1, keepdims=True)))
    confidences = 1 / odds.sum(axis=1)
    sure = odds[:, -2] * model.sure_odds <= 1
    if model.axes:
        sure &= model.novelty(taps.levels) <= model.axes.limit
    results = []
    for tap, best, confidence, is_sure in zip(
        taps.taps, scores.argmax(axis=1), confidences, sure, strict=True
    ):
        if not tap.found:
            results.append(Verdict(tap, "", 0.0, tap.status))
            continue
        status = quality.UNSURE if tap.status == quality.OK and not is_sure else tap.status
        results.append(Verdict(tap, model.classes[best], float(confidence), status))
    return results
