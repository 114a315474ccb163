"""A trained model, and its file."""

import io
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from tapper_export.recipe import Recipe
from tapper_firmware import container

MAX_CLASSES = 32
_ARRAYS = ("mean", "scale", "weights", "bias")


@dataclass(frozen=True, eq=False)
class Model:
    """Scores are `weights @ (features - mean) / scale + bias`: log odds, with a row for each class."""

    kind: str
    recipe: Recipe
    classes: tuple[str, ...]
    mean: np.ndarray
    scale: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    sure_odds: float = 4.0  # the best class must be this much likelier than the next
    trained_on: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        classes, features = len(self.classes), self.recipe.features
        if not 2 <= classes <= MAX_CLASSES:
            raise ValueError(f"a model must have 2 to {MAX_CLASSES} classes, not {classes}")
        shapes = [(features,), (features,), (classes, features), (classes,)]
        for name, shape in zip(_ARRAYS, shapes, strict=True):
            values = getattr(self, name)
            if values.shape != shape or not np.isfinite(values).all():
                raise ValueError(f"the model's {name} must be finite and of shape {shape}")
        if self.scale.min() <= 0 or not self.sure_odds >= 1:
            raise ValueError("the model's scale must be positive, and its odds at least 1")

    def folded(self) -> tuple[np.ndarray, np.ndarray]:
        """Weights and bias that apply to the features as they are."""
        weights = self.weights / self.scale
        return weights, self.bias - weights @ self.mean

    def scores(self, features: np.ndarray) -> np.ndarray:
        weights, bias = self.folded()
        return features @ weights.T + bias

    def to_bytes(self) -> bytes:
        header = {
            "type": "model",
            "kind": self.kind,
            "recipe": asdict(self.recipe),
            "classes": self.classes,
            "sure_odds": self.sure_odds,
            "trained_on": self.trained_on,
        }
        stream = io.BytesIO()
        container.write(stream, header, {n: getattr(self, n).astype("<f8").tobytes() for n in _ARRAYS})
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        try:
            file = container.Reader(io.BytesIO(data))
            header = file.header
            if header["type"] != "model":
                raise ValueError("not a model")
            arrays = {name: np.frombuffer(file.read(name), "<f8") for name in _ARRAYS}
            arrays["weights"] = arrays["weights"].reshape(len(header["classes"]), -1)
            return cls(
                kind=str(header["kind"]),
                recipe=Recipe(**header["recipe"]),
                classes=tuple(map(str, header["classes"])),
                sure_odds=float(header["sure_odds"]),
                trained_on=dict(header["trained_on"]),
                **arrays,
            )
        except (KeyError, TypeError) as error:
            raise ValueError(f"damaged (its header is malformed: {error})") from error
