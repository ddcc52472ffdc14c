"""File names made from any text."""

import hashlib
import re

LONGEST_SLUG = 80


def slug(text: str) -> str:
    """Keeps the end, where ids differ."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text)[-LONGEST_SLUG:].strip("-")


def folder_name(text: str, source: str = "") -> str:
    """The hash keeps apart texts that differ only in their source, in case or in what the slug drops."""
    digest = hashlib.blake2s((text + source).encode(errors="backslashreplace"), digest_size=5).hexdigest()
    return f"{slug(text) or 'bundle'}-{digest}"
