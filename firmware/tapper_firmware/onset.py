"""Cutting a triggered tap out of the ring, by the model's onset rule, and judging the strike."""

from utime import ticks_us

from tapper_firmware import quality
from tapper_firmware.frontend import zeros
from tapper_firmware.swings import copy_out, first_swing_of, largest_swing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tapper_firmware.trigger import Trigger


class Cutter:
    """The peak is the largest swing up to the end of the tap's own span, so it is not tied to the trigger."""

    def __init__(self, rule: "dict[str, int]") -> None:
        self._lag = rule["lag"]
        self._rise = rule["rise"]
        self._lead_in = rule["lead_in"]
        self._span = rule["span"]
        self._envelope = zeros("i", quality.ENVELOPE_BLOCKS)
        self.samples = zeros("H", quality.LEAD + self._span)
        self.onset = 0
        self.peak = 0
        self.noticed_us = 0  # when the last sample was seen to be in,
        self.behind = 0  # and how many more had come by then

    def cut(self, trigger: "Trigger") -> str:
        """Waits for the last sample, fills `samples` and returns the strike's status. Allocates nothing."""
        capture = trigger.capture
        mask = len(capture.ring) - 1
        end = self._follow(trigger, mask)
        self.behind = capture.position() - end
        self.noticed_us = ticks_us()
        start = end - self._span
        first = start - quality.LEAD
        clipped = copy_out(first, 0, capture.ring, mask, self.samples, len(self.samples), capture.top)
        block = self._span // quality.ENVELOPE_BLOCKS
        for index in range(quality.ENVELOPE_BLOCKS):
            self._envelope[index] = largest_swing(start, 0, capture.ring, mask, start + block, self._lag)
            start += block
        if capture.lost() or capture.position() - min(first, self.onset - self._rise) > mask:
            return quality.LOST
        if first < trigger.clear_from or end > trigger.clear_until:
            return quality.EARLY
        if clipped:
            return quality.CLIPPED
        if quality.is_weak(self.peak, trigger.noise):
            return quality.WEAK
        return quality.DOUBLE if quality.is_double(self._envelope, self.peak) else quality.OK

    def _follow(self, trigger: "Trigger", mask: int) -> int:
        capture, lag = trigger.capture, self._lag
        first, scanned, swing = trigger.block_from, trigger.scanned, trigger.peak
        self.peak = end = 0
        while True:
            if swing > self.peak:
                self.peak = swing
                peak_at = first_swing_of(first, 0, capture.ring, mask, swing, lag)
                earliest = max(peak_at - self._rise, trigger.clear_from, lag)
                level = (swing + quality.ONSET_RATIO - 1) // quality.ONSET_RATIO
                self.onset = first_swing_of(earliest, 0, capture.ring, mask, level, lag)
                end = self.onset - self._lead_in + self._span
            if scanned >= end:
                return end
            # Scanning in pieces leaves little to do once the last sample is in.
            first, scanned = scanned, min(scanned + (self._span >> 2), end)
            capture.wait(scanned)
            swing = largest_swing(first, 0, capture.ring, mask, scanned, lag)
