"""From taps to maps: where each tap was, one verdict a point, outlines and the defective share."""
