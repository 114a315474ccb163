"""Turns a fitted model into the integer tables that the board runs."""
