"""Stand-alone C and MicroPython source for a model. Each generator returns files, and writes none."""

from importlib.resources import files

Files = dict[str, bytes]


def templates(language: str) -> dict[str, str]:
    """The files that are the same for every model."""
    folder = files(__name__) / "templates" / language
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir() if path.is_file()}
