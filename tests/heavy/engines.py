"""Imports the real engines on a CPU, from wheels that were installed without their GPU stacks."""

import os
from importlib import metadata

# Before any engine is imported: it reports to nobody, and does not look for this machine's address.
os.environ.update(VLLM_NO_USAGE_STATS="1", DO_NOT_TRACK="1", VLLM_HOST_IP="127.0.0.1", SGLANG_HOST_IP="127.0.0.1")


def source_of(package, path):
    """The text of a file in the package's wheel, or nothing where this release has no such file."""
    file = metadata.distribution(package).locate_file(f"{package}/{path}")
    return file.read_text("utf-8") if file.exists() else ""
