"""The one definition of a tap's features. Both front ends are built from it."""

from dataclasses import dataclass

import numpy as np

MAX_RATE_HZ = 2_000_000
MAX_FRAMES = 64
MAX_FEATURES = 8192


@dataclass(frozen=True)
class Recipe:
    """How samples become features. Lengths are in samples at `rate_hz`.

    A tap's peak is its largest swing, |x[n] - x[n - lag]|, which ignores bias and rumble. Its onset is the
    first swing of a quarter of that size, at most `rise` earlier. The first frame starts `lead_in` before it.
    """

    rate_hz: int
    lag: int
    rise: int
    lead_in: int
    frame: int
    hop: int
    frames: int
    low_hz: float
    high_hz: float
    bands: int = 26
    scale: str = "mel"
    coefficients: int = 13  # 0 keeps the log bands as they are
    preemphasis: float = 0.97
    floor_db: float = 60.0  # below the tap's strongest band

    def __post_init__(self) -> None:
        counts = (self.rate_hz, self.lag, self.rise, self.lead_in, self.frame, self.hop, self.frames)
        if not all(type(count) is int for count in (*counts, self.bands, self.coefficients)):
            raise ValueError("rates, lengths and counts must be whole numbers")
        rules = {
            f"the rate must be from 1000 to {MAX_RATE_HZ} Hz": 1000 <= self.rate_hz <= MAX_RATE_HZ,
            "a frame must be a power of two from 128 to 2048": self.frame in (128, 256, 512, 1024, 2048),
            f"a tap must have 1 to {MAX_FRAMES} frames": 1 <= self.frames <= MAX_FRAMES,
            "the hop must be from 1 sample to 8 frames": 1 <= self.hop <= 8 * self.frame,
            "the lag must be from 1 to 32 samples": 1 <= self.lag <= 32,
            "the rise must be from 1 to 4096 samples": 1 <= self.rise <= 4096,
            "the lead-in must be at most half a frame": 0 <= self.lead_in <= self.frame // 2,
            "the band must lie below half the rate": 0 <= self.low_hz < self.high_hz <= self.rate_hz / 2,
            "the scale must be mel or linear": self.scale in ("mel", "linear"),
            "there cannot be more coefficients than bands": 0 <= self.coefficients <= self.bands,
            "pre-emphasis must be from 0 to 1": 0 <= self.preemphasis <= 1,
            "the floor must be from 10 to 90 dB": 10 <= self.floor_db <= 90,
            f"a tap must have 1 to {MAX_FEATURES} features": 1 <= self.features <= MAX_FEATURES,
        }
        for rule, holds in rules.items():
            if not holds:
                raise ValueError(rule)
        # The window confines a constant to bins 0 and 1. Leaving them out makes features blind to bias.
        if self.low_hz < self.bin_hz:
            raise ValueError(
                f"a {self.frame}-sample frame cannot resolve a band that starts at {self.low_hz} Hz"
            )
        if (self.bands + 1) * self.bin_hz > self.high_hz - self.low_hz + 1e-6:
            raise ValueError(f"{self.bands} bands do not fit a {self.frame}-sample frame's resolution")

    @property
    def span(self) -> int:
        return self.frame + self.hop * (self.frames - 1)

    @property
    def bin_hz(self) -> float:
        return self.rate_hz / self.frame

    @property
    def features(self) -> int:
        return self.frames * (self.coefficients or self.bands)

    def window(self) -> np.ndarray:
        """The periodic Hamming window."""
        return np.hamming(self.frame + 1)[:-1]

    def band_edges_hz(self) -> np.ndarray:
        """Band i rises from edge i to edge i + 1 and falls to edge i + 2."""
        if self.scale == "linear":
            return np.linspace(self.low_hz, self.high_hz, self.bands + 2)
        # Equal steps in HTK mels are equal ratios of 700 + f. A step under one bin would leave a band empty.
        edges = [self.low_hz]
        for steps_left in range(self.bands + 1, 0, -1):
            ratio = ((700 + self.high_hz) / (700 + edges[-1])) ** (1 / steps_left)
            edges.append(max((700 + edges[-1]) * ratio - 700, edges[-1] + self.bin_hz))
        return np.array(edges)

    def filterbank(self) -> np.ndarray:
        """Triangles of height 1, as bands x bins."""
        edges = self.band_edges_hz()
        bins_hz = np.arange(self.frame // 2 + 1) * self.bin_hz
        return np.array([np.interp(bins_hz, edges[i : i + 3], [0, 1, 0]) for i in range(self.bands)])

    def cosine_basis(self) -> np.ndarray:
        """The first rows of the orthonormal DCT-II, as coefficients x bands."""
        angles = np.outer(np.arange(self.coefficients), np.arange(self.bands) + 0.5) * np.pi / self.bands
        basis = np.cos(angles) * np.sqrt(2 / self.bands)
        basis[:1] /= np.sqrt(2)
        return basis
