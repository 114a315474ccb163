"""Audio files, read as one channel with a full scale of 1."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tapper.errors import DataError
from tapper.files import write_whole

_PHONE_SUFFIXES = (".m4a", ".aac", ".mp4")
SUFFIXES = (".wav", ".flac", ".mp3", ".ogg", ".aif", ".aiff", *_PHONE_SUFFIXES)


@dataclass(frozen=True)
class Recording:
    samples: np.ndarray
    rate_hz: int

    def at_rate(self, rate_hz: int) -> np.ndarray:
        if rate_hz == self.rate_hz:
            return self.samples
        # The resampler takes silence to lie beyond both ends, so a bias there would ring like a tap.
        first, last = self.samples[0], self.samples[-1]
        level = self.samples - np.linspace(first, last, len(self.samples), dtype=np.float32)
        resampled = soxr.resample(level, self.rate_hz, rate_hz)
        return resampled + np.linspace(first, last, len(resampled), dtype=np.float32)


def read_recording(path: Path) -> Recording:
    """Of several channels, the liveliest is taken."""
    channels, rate_hz = _decode(path)
    if not len(channels):
        raise DataError(f"{path} holds no samples")
    samples = channels[:, channels.std(axis=0).argmax() if channels.shape[1] > 1 else 0]
    if not np.isfinite(samples).all():
        raise DataError(f"{path} holds samples that are not numbers")
    return Recording(np.ascontiguousarray(samples), rate_hz)


def read_rate(path: Path) -> int:
    """Much quicker than reading the samples."""
    try:
        with soundfile.SoundFile(path) as file:
            return file.samplerate
    except soundfile.LibsndfileError:
        return _decode(path)[1]


def write_recording(path: Path, recording: Recording) -> None:
    stream = io.BytesIO()
    soundfile.write(stream, recording.samples, recording.rate_hz, "PCM_16", format="WAV")
    write_whole(path, stream.getvalue())


def _decode(path: Path) -> tuple[np.ndarray, int]:
    if path.suffix.lower() in _PHONE_SUFFIXES:
        return _decode_phone_recording(path)
    try:
        return soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        cause = error.error_string if path.exists() else "no such file"
        raise DataError(f"{path} cannot be read as audio: {cause}") from error


def _decode_phone_recording(path: Path) -> tuple[np.ndarray, int]:
    import av

    try:
        with path.open("rb") as stream, av.open(stream, "r") as file:
            to_float = av.AudioResampler(format="fltp")
            frames = [part for frame in file.decode(audio=0) for part in to_float.resample(frame)]
            return np.hstack([frame.to_ndarray() for frame in frames]).T, frames[0].sample_rate
    except (av.FFmpegError, OSError, IndexError, ValueError) as error:
        raise DataError(f"{path} cannot be read as audio: {error}") from error
