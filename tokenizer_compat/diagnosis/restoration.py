"""Gives a damaged fine-tune the pipeline of the model that it was based on."""

from tokenizers import Tokenizer

from ..pipeline import components
from ..pipeline.components import MODEL_FLAGS
from ..vocabulary import alphabet, guards


def restore(damaged: Tokenizer, base: Tokenizer) -> None:
    """The fine-tune keeps its ids and its added tokens."""
    ours, theirs = damaged.get_vocab(with_added_tokens=False), base.get_vocab(with_added_tokens=False)
    added = {*damaged.get_added_tokens_decoder(), *base.get_added_tokens_decoder()}
    foreign = [
        (token, token_id)
        for token, token_id in ours.items() ^ theirs.items()
        if token_id not in added
        and not (
            token_id >= len(theirs)
            and alphabet.is_misread(alphabet.read(token).decode(errors="replace"))
            and len(token) == 2
        )
    ]
    wanted = components.read(base)
    if foreign or (ours != theirs and wanted["model"]["type"] != type(damaged.model).__name__):
        example = min(foreign, key=lambda entry: entry[1], default=None)
        raise ValueError(
            f"the base has another vocabulary: {len(theirs)} entries against {len(ours)}"
            + (f", and they first differ at id {example[1]} ({example[0]!r})" if example else "")
        )
    if ours == theirs:
        damaged.model = base.model
    else:
        for flag in MODEL_FLAGS.get(wanted["model"]["type"], ()):
            setattr(damaged.model, flag, getattr(base.model, flag))
    guarded = {guard: guards.words(damaged, guard) for guard in (guards.LITERAL, guards.NO_PREFIX)}
    components.write(damaged, wanted)
    for guard, words in guarded.items():
        guards.extend(damaged, guard, words)
