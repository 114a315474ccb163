"""Scores that a refusal cannot improve: every labelled tap counts by its best class."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tapper.manifest import in_natural_order
from tapper_export.signals import sound_and_defect
from tapper_firmware import quality


@dataclass(frozen=True)
class Scores:
    taps: int
    accuracy: float
    balanced_accuracy: float
    recall: dict[str, float]
    refused: float  # the share shown as unsure or strike again
    missed_defects: float | None  # None unless the classes are sound and defect
    confusion: dict[str, dict[str, int]]  # by true class, then by answer; "" is a tap that was not found


def score(truths: Sequence[str], answers: Sequence[str], statuses: Sequence[str]) -> Scores:
    classes = in_natural_order(truths)
    pairs, totals = Counter(zip(truths, answers, strict=True)), Counter(truths)
    recall = {name: pairs[name, name] / totals[name] for name in classes}
    columns = in_natural_order([*classes, *answers])
    roles = sound_and_defect(classes)
    return Scores(
        taps=len(truths),
        accuracy=sum(pairs[name, name] for name in classes) / len(truths),
        balanced_accuracy=sum(recall.values()) / len(classes),
        recall=recall,
        refused=sum(status != quality.OK for status in statuses) / len(truths),
        missed_defects=1 - recall[roles[1]] if roles else None,
        confusion={truth: {answer: pairs[truth, answer] for answer in columns} for truth in classes},
    )
