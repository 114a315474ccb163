"""Everything that a board image sets up."""

from tapper_firmware import container
from tapper_firmware.frontend import FrontEnd
from tapper_firmware.onset import Cutter
from tapper_firmware.patterns import PATTERNS, level_pattern
from tapper_firmware.score import Scorer


class Model:
    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, "rb") as file:
            image = container.Reader(file)
            header = image.header
            if header.get("type") != "board image" or header["tables"] != container.TABLES:
                raise ValueError("the model was made for other firmware; flash it again")
            self.id = f"{image.checksum:08x}"
            self.source_id = header["source_id"]  # of the host's file, which outlives any layout of tables
            self.rate_hz = header["rate_hz"]
            self.rule = header["onset"]
            self.signals = header["signals"]
            self.novelty_limit = header["novelty_limit"]
            self.level_range = header["front_end"]["levels"], header["front_end"]["floor"]
            self.log_header = image.read("log_header")
            self._state_at = image.sections["state"]
            self.cutter = Cutter(self.rule)
            self.front_end = FrontEnd(image)
            self.scorer = Scorer(image)
        self.patterns = [
            level_pattern(each) if isinstance(each, int) else PATTERNS[each] for each in self.signals
        ]

    def flashed_state(self) -> bytes:
        """The learner as it was trained, or nothing if the board is to start from a reference."""
        with open(self.path, "rb") as file:
            file.seek(self._state_at[0])
            return file.read(self._state_at[1])
