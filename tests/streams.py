"""What the tests of the engines' detokenizers share."""

import sys
from contextlib import contextmanager

from .lines import LINES

STREAMED = [*LINES, "a 😀 b 🧑‍🚀 鲸鱼 kuća."]


@contextmanager
def spy_on_c():
    """Gives a list that gets, for each call of a compiled `step`, the top-level package of its class."""
    packages = []

    def note(frame, event, called):
        if event == "c_call" and called.__name__ == "step":
            packages.append(type(called.__self__).__module__.partition(".")[0])

    sys.setprofile(note)
    try:
        yield packages
    finally:
        sys.setprofile(None)
