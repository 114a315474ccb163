"""Tells what is inside concrete from the way it rings."""
