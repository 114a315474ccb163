"""Pins and limits of each supported board, as data."""
