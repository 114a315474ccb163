"""What the host can ask for. Each public method is a request, and its arguments are the request's fields."""

import gc
import io
import sys
from array import array
from binascii import a2b_base64, b2a_base64

from tapper_firmware import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tapper_firmware.instrument import Instrument
    from tapper_firmware.power import Battery

    Reply = dict[str, Any]

_FILES = {"model": storage.MODEL, "learned": storage.LEARNED}
_CHUNK_BYTES = 1536
_MAX_PLAYED_BYTES = 32768


def _as_text(data: "Any") -> str:
    return b2a_base64(data, newline=False).decode()


class Commands:
    def __init__(
        self, instrument: "Instrument", build: str, wiring: "dict[str, Any]", battery: "Battery"
    ) -> None:
        self._instrument = instrument
        self._battery = battery
        self._build = build
        self._wiring = wiring
        self._upload: Any = None

    def __call__(self, name: str, fields: "dict[str, Any]") -> "Reply":
        if name.startswith("_") or not hasattr(self, name):
            raise ValueError("the requests are " + ", ".join(sorted(n for n in dir(self) if n[0] != "_")))
        return getattr(self, name)(**fields) or {}

    def status(self) -> "Reply":
        instrument = self._instrument
        gc.collect()
        model, log = instrument.model, instrument.log
        return {
            "build": self._build,
            "python": sys.implementation.name + " " + ".".join(map(str, sys.implementation.version[:3])),
            "wiring": self._wiring,
            "settings": instrument.settings.values,
            "model": model and {"id": model.id, "rate_hz": model.rate_hz, "top": instrument.capture.top},
            "battery": self._battery.mv and {"mv": self._battery.mv, "low": self._battery.low},
            "fault": instrument.fault,
            "boot": instrument.boot,
            "taps": instrument.taps,
            "log": {"row": log.row, "point": log.point, "free_bytes": max(log.free_bytes, 0)},
            "labels": model and instrument.memory.learned_labels,
            "ram_bytes": gc.mem_alloc(),  # type: ignore[attr-defined]
        }

    def settings(self, values: "dict[str, Any]", save: bool = False) -> "Reply":
        self._instrument.settings.change(dict(values), save)
        self._instrument.listen()
        return self._instrument.settings.values

    def strike(self) -> None:
        self._instrument.strike(queue=True)

    def trial_strike(self) -> None:
        """A strike that joins neither the log nor the reference."""
        self.strike()
        self._instrument.trial = self._instrument.taps + 1

    def measure(self) -> "Reply":
        from tapper_firmware.diagnosis import measure

        return measure(self._instrument)

    def verdict(self) -> "Reply":
        """The last `tap` event again, in case it was lost."""
        return self._instrument.last_tap

    def waveform(self, tap: int, offset: int) -> "Reply":
        """Little-endian 16-bit ADC codes. `offset` counts bytes."""
        waveform = self._instrument.waveform
        if tap != self._instrument.taps or not waveform:
            raise ValueError("that tap's waveform was not kept")
        chunk = memoryview(waveform)[offset // 2 : (offset + _CHUNK_BYTES) // 2]
        return {"size": len(waveform) * 2, "data": _as_text(chunk)}

    def read(self, file: str, offset: int) -> "Reply":
        """A piece of the "model", of what was "learned", or of a log. A missing file is empty."""
        try:
            with open(_FILES.get(file) or self._instrument.log.path_of(file), "rb") as stream:
                size = stream.seek(0, 2)
                stream.seek(offset)
                return {"size": size, "data": _as_text(stream.read(_CHUNK_BYTES))}
        except OSError:
            return {"size": 0, "data": ""}

    def logs(self) -> "Reply":
        """Closes the log's last file, and names them all."""
        self._instrument.log.seal()
        return {"names": self._instrument.log.names()}

    def checksum(self, log: str) -> "Reply":
        return {"crc": self._instrument.log.checksum(log)}

    def clear(self, log: str, checksum: str) -> None:
        self._instrument.log.clear(log, checksum)

    def end_row(self) -> None:
        self._instrument.end_row()

    def label(self, boot: int, tap: int, label: int) -> "Reply":
        return {"applied": self._instrument.label(boot, tap, label)}

    def undo(self) -> None:
        self._instrument.amend("undo")

    def new_site(self) -> None:
        self._instrument.amend("new_site")

    def restore(self) -> None:
        self._instrument.amend("restore")

    def begin(self, kind: str) -> None:
        """Starts an upload of a "model" or of "samples"."""
        if self._upload:
            self._upload.close()
        self._upload = open(storage.UPLOAD, "wb") if kind == "model" else io.BytesIO()  # noqa: SIM115

    def chunk(self, offset: int, data: str) -> None:
        if not self._upload or offset != self._upload.tell():
            raise ValueError("the upload was interrupted")
        if isinstance(self._upload, io.BytesIO) and offset >= _MAX_PLAYED_BYTES:
            raise ValueError("too many samples")
        self._upload.write(a2b_base64(data))

    def install(self) -> None:
        self._end_upload(False).close()
        self._instrument.install(storage.UPLOAD)

    def play(self) -> "Reply":
        self._instrument.play(array("H", self._end_upload(True).getvalue()))
        return self._instrument.last_tap

    def _end_upload(self, of_samples: bool) -> "Any":
        if not self._upload or isinstance(self._upload, io.BytesIO) != of_samples:
            raise ValueError("the upload was interrupted")
        upload, self._upload = self._upload, None
        return upload
