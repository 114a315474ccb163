"""Runs on the board. Start with `app`, which leads a tap from the strike to the LED."""
