"""The parts of `ScreamTrim`. Every array has one row for each axis, and axes do not interact."""
