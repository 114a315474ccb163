"""The circuit: its parts, its schematic and its simulation."""
