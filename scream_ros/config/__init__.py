"""The robot file: reading, checking and writing it."""
