"""Tells what is inside concrete from the way it rings. Each command is also a function here."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `tapper --help` does not wait for NumPy.
_MODULES = {
    "TapperError": "errors",
    "calibrate_speed": "thickness",
    "compare_sensors": "sensors",
    "connect": "board",
    "diagnose": "doctor",
    "evaluate": "evaluation",
    "export": "exporting",
    "flash": "flashing",
    "load_model": "models",
    "map_survey": "survey.maps",
    "measure_thickness": "thickness",
    "moisture_levels": "laboratory.weights",
    "predict": "prediction",
    "pull": "pulling",
    "record": "recording",
    "record_moisture": "laboratory.routine",
    "replay": "replaying",
    "review_survey": "survey.walk",
    "run_demo": "demo",
    "run_study": "study",
    "save_model": "models",
    "save_study": "study.report",
    "split": "splitting",
    "serve_live": "live",
    "train": "training",
    "write_report": "report",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tapper' has no attribute {name!r}")
    return getattr(import_module(f"tapper.{_MODULES[name]}"), name)
