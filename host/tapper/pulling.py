"""Bringing back a board's log, and what it has learned."""

import base64
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

from tapper import logs
from tapper.board import Board, connect
from tapper.collection import Collection
from tapper.devices.base import Device
from tapper.errors import DeviceError, ModelError
from tapper.manifest import SYNTHETIC, tidy_name
from tapper.models import SUFFIX as MODEL_SUFFIX
from tapper.models import save_model
from tapper.progress import progress
from tapper_export.model import Model

MODEL_NAME = "learned" + MODEL_SUFFIX


@dataclass(frozen=True)
class Pulled:
    model: Path | None  # None if the board has no classifier
    labels: int  # that the model has learned from on the board
    taps: int  # added to the folder's table


def pull(output: str | Path, device: Device | Board | str | None = None, *, keep: bool = False) -> Pulled:
    """Adds the log and the model to the folder `output`. A name such as site.tapper gets the model alone.

    Each log file is cleared from the board once its copy is verified and listed, unless `keep` is set.
    After an interruption, the same call goes on from where it stopped.
    """
    output = Path(output)
    with connect(device) as board:
        model_only = output.suffix[1:].isalpha() and not output.is_dir()
        taps = 0 if model_only else _pull_log(board, Collection(output), keep)
        model = board.model()
    if not isinstance(model, Model):
        if model_only:
            raise ModelError(f"{board.device.name} has no classifier yet: it needs labels of defects")
        return Pulled(None, 0, taps)
    path = output if model_only else output / MODEL_NAME
    save_model(model, path)
    return Pulled(path, model.trained_on.get("labels_on_board", 0), taps)


def _pull_log(board: Board, collection: Collection, keep: bool) -> int:
    added = 0
    for name in progress(board.link.request("logs")["names"], "Pulling the log"):
        checksum = board.link.request("checksum", log=name)["crc"]
        if not (name + checksum).replace("-", "").isalnum():
            raise DeviceError(f"{board.device.name} has a stray file in its log: {name!r}")
        path = collection.folder / "log" / f"{name}-{checksum}{logs.SUFFIX}"
        if _fetch(board, name, checksum, path):
            added += _list_taps(collection, path, synthetic=board.device.rig is not None)
        if not keep:
            board.link.request("clear", log=name, checksum=checksum)
    return added


def _fetch(board: Board, name: str, checksum: str, path: Path) -> bool:
    """False for a file that was cut off as it began."""
    if path.exists() and _checksum(path) == checksum:
        return True
    partial = path.with_suffix(".partial")
    partial.parent.mkdir(exist_ok=True)
    for mode in ("ab", "wb"):  # what an earlier attempt left may be damaged
        with partial.open(mode) as file:
            while data := board.link.request("read", file=name, offset=file.tell())["data"]:
                file.write(base64.b64decode(data))
                file.flush()
            os.fsync(file.fileno())
        if _checksum(partial) == checksum:
            if partial.stat().st_size <= 1:
                partial.unlink()
                return False
            partial.replace(path)
            return True
    raise DeviceError(f"log {name} did not arrive intact; it is still on {board.device.name}")


def _checksum(path: Path) -> str:
    return f"{zlib.crc32(path.read_bytes()):08x}"


def _list_taps(collection: Collection, path: Path, synthetic: bool) -> int:
    """Rows that the table already has are left alone: they may have been relabelled."""
    log, name = logs.read_log(path), f"log/{path.name}"
    rows = collection.rows()
    if any(row["file"] == name for row in rows):
        return 0
    earlier = [each for each in sorted(path.parent.glob("*" + logs.SUFFIX)) if each < path]
    first_row = 1 + sum(logs.read_log(each).rows_ended for each in earlier)
    new_rows = [
        {
            "file": name,
            "tap": str(tap.id),
            "label": "",
            "group": tidy_name(collection.folder.resolve().name),
            "row": str(first_row + tap.rows_ended),
            "boot": str(log.boot),
            "time_s": f"{tap.time_s:.3f}",
            "verdict": tap.verdict,
            "confidence": f"{tap.confidence:.2f}",
            "status": tap.status,
            "model": log.model_id,
            "source": SYNTHETIC if synthetic else "",
        }
        for tap in log.taps.values()
    ]
    labels = {(str(boot), str(tap)): label for (boot, tap), label in log.labels.items()}
    for row in rows + new_rows:
        row["label"] = labels.get((row.get("boot", ""), row.get("tap", "")), row.get("label", ""))
    collection.rewrite(rows + new_rows)
    return len(new_rows)
