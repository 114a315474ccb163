"""Playing recorded taps to a board, and comparing its verdicts with the host's."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tapper.audio import Recording, read_recording
from tapper.board import Board, BoardTap, connect
from tapper.dataset import Tap, TapSet, taps_in
from tapper.devices.base import Device
from tapper.devices.rig import Sound, from_codes, to_codes
from tapper.errors import DataError, ModelError
from tapper.features import features
from tapper.manifest import Entry, read_manifest
from tapper.prediction import verdicts
from tapper.progress import progress
from tapper.scoring import Scores, score
from tapper_export.model import Model
from tapper_export.recipe import Recipe
from tapper_firmware import quality

_LOUDEST = 0.9  # of full scale: the gain is set once for the whole set, as an operator would set it
_LEAD_S = 0.008  # of background; enough for the board to learn it
_FADE_S = 0.003


@dataclass(frozen=True)
class Replay:
    """The accuracies are None where no tap is labelled."""

    device: str
    taps: int
    agreement: float  # the share of taps for which board and host, given the same samples, pick one class
    balanced_accuracy: float | None
    host_balanced_accuracy: float | None
    mistake_rate: float | None
    latency_us: int | None  # the median, from the last sample to the LED
    scores: Scores | None


def replay(data: str | Path, device: Device | Board | str | None = None, limit: int | None = None) -> Replay:
    """With `limit`, that many taps are played, spread evenly over the set."""
    entries = read_manifest(data)
    if limit is not None and limit < 1:
        raise DataError("the limit must be at least 1")
    with connect(device) as board:
        model = board.model()
        if not isinstance(model, Model):
            raise ModelError(f"{board.device.name} has no trained model; run `tapper flash MODEL`")
        played = [
            (tap, board.play(sound), host_label(sound, model))
            for tap, sound in progress(sounds(entries, model.recipe, limit), "Replaying")
        ]
    return _summarise(board.device.name, model, played)


def sounds(entries: Sequence[Entry], recipe: Recipe, limit: int | None = None) -> list[tuple[Tap, Sound]]:
    found = []
    for entry in _spread(entries, limit):
        recording = read_recording(entry.path)
        signal = recording.at_rate(recipe.rate_hz)
        found += [(tap, *_excerpt(signal, tap, recipe)) for tap, _ in taps_in(recording, entry, recipe)]
    gain = _LOUDEST / max(max(float(np.abs(excerpt).max()) for _, excerpt, _ in found), 1e-9)
    random = np.random.default_rng(0)
    return [
        (tap, _with_background(excerpt * gain, onset, recipe, random))
        for tap, excerpt, onset in _spread(found, limit)
    ]


def host_label(sound: Sound, model: Model) -> str:
    """The float pipeline's class for the 12-bit samples that the board is given."""
    recording = Recording(from_codes(to_codes(sound.signal)), sound.rate_hz)
    tap, samples = next(taps_in(recording, Entry(Path(), "played"), model.recipe))
    return verdicts(model, TapSet(model.recipe, [tap], features(samples[None], model.recipe)))[0].label


def _spread(items: Sequence, limit: int | None) -> Iterator:
    count = min(limit or len(items), len(items))
    return (items[index * len(items) // count] for index in range(count))


def _excerpt(signal: np.ndarray, tap: Tap, recipe: Recipe) -> tuple[np.ndarray, int]:
    """The tap, starting from zero, and where its onset lies."""
    onset = round(tap.time_s * recipe.rate_hz)
    first = max(onset - recipe.lead_in - recipe.frame // 4, 0)
    excerpt = signal[first : onset + recipe.span * 5 // 4]
    return excerpt - excerpt[0], onset - first


def _with_background(excerpt: np.ndarray, onset: int, recipe: Recipe, random: np.random.Generator) -> Sound:
    # Either end may hold some of the tap, so the quieter one gives the noise.
    ends = (excerpt[: max(onset // 2, 4)], excerpt[-quality.LEAD :])
    noise = float(min(np.diff(end).std() for end in ends) / np.sqrt(2))
    lead = round(_LEAD_S * recipe.rate_hz)
    fade = excerpt[-1] * np.cos(np.linspace(0, np.pi / 2, round(_FADE_S * recipe.rate_hz))) ** 2
    tail = np.pad(fade, (0, max(onset + recipe.span * 5 // 4 - len(excerpt) - len(fade), 0)))
    parts = [random.normal(0, noise, lead), excerpt, random.normal(tail, noise)]
    return Sound(np.concatenate(parts).astype(np.float32), recipe.rate_hz, lead + onset, noise)


def _summarise(device: str, model: Model, played: list[tuple[Tap, BoardTap, str]]) -> Replay:
    rows = [
        (tap.entry.label, "" if heard.label is None else model.classes[heard.label], heard.status, host)
        for tap, heard, host in played
    ]
    labelled = [row for row in rows if row[0]]
    scores = host_scores = None
    if labelled:
        truths, answers, statuses, host_answers = zip(*labelled, strict=True)
        scores, host_scores = score(truths, answers, statuses), score(truths, host_answers, statuses)
    latencies = [heard.latency_us for _, heard, _ in played if heard.latency_us is not None]
    return Replay(
        device=device,
        taps=len(rows),
        agreement=sum(bool(answer) and answer == host for _, answer, _, host in rows) / len(rows),
        balanced_accuracy=scores.balanced_accuracy if scores else None,
        host_balanced_accuracy=host_scores.balanced_accuracy if host_scores else None,
        mistake_rate=1 - scores.accuracy if scores else None,
        latency_us=round(statistics.median(latencies)) if latencies else None,
        scores=scores,
    )
