"""Finds lines in the test programs."""

from support.harness import PROGRAMS


def line_of(source, comment):
    """The number of the first line that ends in a comment."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if line.rstrip(" */").endswith(comment))
