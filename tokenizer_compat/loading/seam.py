"""The one patch on `_from_pretrained`, which all the fixes that act on a load share."""

import inspect
import traceback
from functools import partial
from itertools import islice
from types import ModuleType
from typing import Any

from ..patching import scope, state, switch
from ..patching.patcher import Function, Patcher
from ..upstream.protocols import Arguments, FastTokenizer
from . import announcements, skip_list, steps
from .load import Files, Load


def join(patcher: Patcher, fast_module: ModuleType) -> None:
    """Have loads run the steps of this fix."""

    def attach(seam: Patcher) -> None:
        fast_class = fast_module.PreTrainedTokenizerFast
        seam.wrap(fast_class, "_from_pretrained", partial(_from_pretrained, seam, fast_class), always=True)

    patcher.share("load", attach)


def _from_pretrained(seam: Patcher, fast_class: type, stock: Function, cls: type, /, *args: Any, **kwargs: Any) -> Any:
    override = scope.override.get()
    if not issubclass(cls, fast_class) or len(args) < 2 or override is False:
        return stock(cls, *args, **kwargs)
    files, location, *rest = args

    def stock_build(files: Files, arguments: Arguments) -> Any:
        return stock(cls, files, location, *rest, **arguments)

    is_audit = state.mode == "audit" and override is None
    fixes = {name: fix for name, fix in seam.sharers.items() if is_audit or fix.is_on()}
    load = Load(
        cls, str(location), dict(files), dict(kwargs), stock_build, fixes, _is_from_auto(), is_audit or bool(override)
    )
    if override is None and _is_skipped(load):
        return _load_as_stock(load)
    if is_audit:
        tokenizer = load.build()
        _audit(load)
        return tokenizer
    tokenizer = steps.run(load)
    announcements.announce_changes(load)
    return tokenizer


def _is_from_auto() -> bool:
    """Whether `AutoTokenizer` is among the nearest callers. Stock has dropped the argument that says so."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe()))
    others = (name for name in modules if not name.startswith("tokenizer_compat."))
    return "transformers.models.auto.tokenization_auto" in islice(others, 5)


def _is_skipped(load: Load) -> bool:
    """Whether TOKENIZER_COMPAT_SKIP names the checkpoint, by its Hub name or by its folder."""
    entries = switch.listed_in("TOKENIZER_COMPAT_SKIP")
    return any(skip_list.names(entry, load.location, load.folder) for entry in entries)


def _load_as_stock(load: Load) -> FastTokenizer:
    load.left_to_stock = "TOKENIZER_COMPAT_SKIP names it"
    with scope.disabled():
        tokenizer = load.build()
    if tokenizer is not False:  # type: ignore[comparison-overlap]  # how v4 reports some failures
        load.record_on(tokenizer)
    return tokenizer


def _audit(load: Load) -> None:
    """Load the checkpoint a second time, with the fixes, to say what they would change."""
    if announcements.is_new(load, repr(sorted(load.caller_arguments.items(), key=lambda item: item[0]))):
        try:
            with scope.override.set(True):
                steps.run(load)
        except Exception as error:
            announcements.announce_audit(load, error)
        else:
            announcements.announce_audit(load, None)
