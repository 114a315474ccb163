"""Writing a study as one HTML page, with its tables beside it."""

from pathlib import Path

from tapper.errors import DataError
from tapper.files import write_whole
from tapper.pages import csv_link, render, svg
from tapper.study import FEATURES, HELD_OUT, RANDOM, Study, figures, tables


def check_writable(path: Path) -> None:
    """Before the long work. A slip of `-o` must not cost a recording or a label table."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise DataError(f"{path}: name a file that ends in .html for the report")


def save_study(study: Study, path: str | Path) -> list[Path]:
    """Returns the files written: the page, then the tables, in a folder such as study-tables."""
    path = Path(path)
    check_writable(path)
    sheets = tables.sheets(study)
    texts = {name: sheet.csv(study.synthetic) for name, sheet in sheets.items()}
    kind = tables.shown_kind(study)
    page = render(
        "study.html",
        study=study,
        taps=study.taps["mfcc"],
        kind=kind,
        random=study.outcomes[RANDOM, "mfcc", kind],
        held_out=study.outcomes[HELD_OUT, "mfcc", kind],
        sheets=sheets,
        links={name: csv_link(text) for name, text in texts.items()},
        accuracy=svg(figures.accuracy(study)),
        confusion={features: svg(figures.confusion(study, features)) for features in FEATURES},
        roc={features: svg(figures.roc(study, features)) for features in FEATURES},
        calibration={features: svg(figures.calibration(study, features)) for features in FEATURES},
    )
    folder = path.with_name(f"{path.stem}-tables")
    files = {path: page} | {folder / f"{name}.csv": text for name, text in texts.items()}
    for file, text in files.items():
        write_whole(file, text.encode())
    return list(files)
