"""Everything that a board image sets up."""

from tapper_firmware import container
from tapper_firmware.frontend import FrontEnd
from tapper_firmware.indicator import PATTERNS, level_pattern
from tapper_firmware.onset import Cutter
from tapper_firmware.score import Classifier


class Model:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            image = container.Reader(file)
            header = image.header
            if header.get("type") != "board image" or header["tables"] != container.TABLES:
                raise ValueError("the model was made for other firmware; flash it again")
            self.id = f"{image.checksum:08x}"
            self.source = image.sections["source"]  # where the host's own file lies within
            self.rate_hz = header["rate_hz"]
            self.rule = header["onset"]
            self.cutter = Cutter(self.rule)
            self.front_end = FrontEnd(image)
            self.classifier = Classifier(image) if header["signals"] else None
            self.patterns = [
                level_pattern(signal) if isinstance(signal, int) else PATTERNS[signal]
                for signal in header["signals"]
            ]
