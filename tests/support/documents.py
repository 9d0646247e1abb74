"""A command's document, read from its page: unlike JSON, that says of what kind each cell is."""

import json
import re


def sections_of(headroom, *command):
    """By key. Each has `columns`, and `rows` as dictionaries."""
    page = headroom(command[0], "--format", "html", *command[1:]).stdout
    sections = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])["sections"]
    for section in sections:
        keys = [column["key"] for column in section["columns"]]
        section["rows"] = [dict(zip(keys, cells)) for cells in section["rows"]]
    return {section["key"]: section for section in sections if "key" in section}


def numbers_in(cell):
    """Of a cell that is a number, a list or a map."""
    items = cell.values() if isinstance(cell, dict) else cell if isinstance(cell, list) else [cell]
    return [item for item in items if isinstance(item, (int, float))]


def cell_of(row, key):
    """From a row of the JSON, where a key with dots is nested."""
    for part in key.split("."):
        row = row[part]
    return row
