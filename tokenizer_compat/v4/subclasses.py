"""Attaches, to transformers' own classes, the wrappers that a third party's subclass needs."""

from functools import partial

from ..patching import matrix
from ..patching.patcher import Patcher
from ..upstream import classes
from . import late_vocabulary, padding_side, python_attributes, python_subclasses, routing, styles
from .restoring import wrap_below


def serve(patcher: Patcher, cls: type) -> None:
    """Attach what this class needs, if it is not there yet. Each wrapper leaves all other classes alone."""
    stock = {base.__name__: base for base in cls.__mro__ if classes.is_stock(base)}
    base, style = stock["PreTrainedTokenizerBase"], styles.as_it_stands(cls)
    is_v5 = matrix.stock_does("encodes_batches_in_encode_plus")
    # A Python class gets all wrappers, whatever it has so far: cloudpickle makes a class first, and then its methods.
    if python_class := stock.get("PythonBackend" if is_v5 else "PreTrainedTokenizer"):
        patcher.share("python_subclasses", partial(_attach_to_python_class, python_class, is_v5))
    if style.before_padding_side:
        patcher.wrap(base, "pad", padding_side.calling_private_pad)
    if is_v5 and (style.has_own_entry_point or style.python_hooks):
        patcher.wrap(base, "__call__", routing.call)
        patcher.wrap(base, "encode", routing.encode)
    if is_v5 and style.python_hooks:
        from . import python_hooks  # which imports a module that only v5 has

        python_hooks.attach(patcher, cls)
    if is_v5 and any(map(python_attributes.is_one, style.names_used)):
        patcher.wrap(base, "__getattr__", python_attributes.for_subclass)


def _attach_to_python_class(cls: type, is_v5: bool, patcher: Patcher) -> None:
    patcher.wrap(cls, "__init__", partial(late_vocabulary.init, patcher, cls))
    wrap_below(patcher, cls, "pad", padding_side.calling_private_pad)
    if not is_v5:
        patcher.wrap(cls, "__init__", python_subclasses.init_on_v4)
        patcher.wrap(cls, "_batch_prepare_for_model", padding_side.calling_pad)
        wrap_below(patcher, cls, "prepare_for_model", padding_side.calling_pad)
        return
    patcher.wrap(cls, "__init__", python_subclasses.init)
    patcher.wrap(cls, "_from_pretrained", python_subclasses.from_pretrained)
    patcher.wrap(cls, "_decode", python_subclasses.decode)
    patcher.wrap(cls, "_encode_plus", python_subclasses.encode_plus)
    for name in (
        "convert_to_native_format",
        "create_token_type_ids_from_sequences",
        "prepare_for_model",
        "save_chat_templates",
        "tokenize",
        "truncate_sequences",
    ):
        patcher.wrap(cls, name, getattr(python_subclasses, name))
    for name in ("_encode_plus", "prepare_for_model"):
        patcher.wrap(cls, name, padding_side.calling_pad)
    wrap_below(patcher, cls, "__call__", routing.call)
    wrap_below(patcher, cls, "encode", routing.encode)
