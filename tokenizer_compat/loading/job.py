"""Picks the one process of a job that gives a warning, among its ranks and their workers."""

import atexit
import hashlib
import multiprocessing
import os
import tempfile
from contextlib import suppress
from pathlib import Path

# As torchrun, accelerate and DeepSpeed, then Open MPI, MPICH and Slurm, number a job's processes.
_RANKS = ("RANK", "LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")


def speaks_on(subject: str) -> bool:
    """Whether this process is the one to speak: the first to ask, among rank 0 and its workers."""
    rank = next(filter(None, map(os.environ.get, _RANKS)), "")
    return not (rank.isdecimal() and int(rank) > 0) and _claim(subject)


def _claim(subject: str) -> bool:
    """Create an empty file for the subject, unless a relative has. multiprocessing gives a family one random key."""
    family = bytes(multiprocessing.current_process().authkey)
    name = hashlib.sha256(family + ascii(subject).encode()).hexdigest()[:32]
    try:
        claim = Path(tempfile.gettempdir(), f"tokenizer-compat-{name}")
        claim.touch(0o600, exist_ok=False)
    except FileExistsError:
        return False
    except OSError:  # twice is better than never
        return True
    if multiprocessing.parent_process() is None:  # a worker's claim must outlast it
        atexit.register(_release, claim, os.getpid())
    return True


def _release(claim: Path, owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError):
            claim.unlink()
