"""A board's pins and limits, as they are flashed."""

import tomllib
from importlib.resources import files
from typing import Any

from tapper.errors import DeviceError, ModelError
from tapper_export.recipe import Recipe

Wiring = dict[str, Any]
_BOARDS = files("tapper_boards")


def board_names() -> list[str]:
    return sorted(folder.name for folder in _BOARDS.iterdir() if (folder / "board.toml").is_file())


def describe_board(name: str) -> dict[str, Any]:
    if name not in board_names():
        raise DeviceError(f"there is no board {name!r}; choose {', '.join(board_names())}")
    return tomllib.loads((_BOARDS / name / "board.toml").read_text())


def wiring_for(board: str, striker: str) -> Wiring:
    """`striker` is solenoid, ball or hand."""
    strikers = tomllib.loads((_BOARDS / "strikers.toml").read_text())
    if striker != "hand" and striker not in strikers:
        raise DeviceError(f"there is no striker {striker!r}; choose {', '.join(strikers)} or hand")
    coil = None if striker == "hand" else {"kind": striker, **strikers[striker]}
    return {"board": board, "pins": describe_board(board)["pins"], "coil": coil}


def check_rate(recipe: Recipe, wiring: Wiring) -> None:
    board = describe_board(wiring["board"])
    if recipe.rate_hz > board["max_rate_hz"] or board["adc_clock_hz"] % recipe.rate_hz:
        raise ModelError(
            f"a {board['title']} cannot sample at this model's {recipe.rate_hz} Hz; "
            "train it with --profile contact or --profile air"
        )
