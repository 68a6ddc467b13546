"""The other methods that the shim speeds up, against stock, on 4,000 characters of English."""

from tests import checkpoints

from . import timing
from .texts import texts

NAMES = ("gpt2", "sentencepiece", "bert", "whisper")
CALLS = {
    "decode": lambda tokenizer, ids, tokens: tokenizer.decode(ids),
    "convert_ids_to_tokens": lambda tokenizer, ids, tokens: tokenizer.convert_ids_to_tokens(ids),
    "convert_tokens_to_ids": lambda tokenizer, ids, tokens: tokenizer.convert_tokens_to_ids(tokens),
    "convert_tokens_to_string": lambda tokenizer, ids, tokens: tokenizer.convert_tokens_to_string(tokens),
    "get_vocab": lambda tokenizer, ids, tokens: tokenizer.get_vocab(),
    "len": lambda tokenizer, ids, tokens: len(tokenizer),
}


def speed_up(call, tokenizer, text):
    ids = tokenizer.encode(text, verbose=False)
    tokens = tokenizer.convert_ids_to_tokens(ids)

    def run(_=None):
        for _ in range(5):
            call(tokenizer, ids, tokens)

    def warm(contender):
        timing.switch(contender)
        run()

    seconds = timing.best_of({"stock": run, "shim": run}, 5, warm)
    return f"{seconds['stock'] / seconds['shim']:,.1f}x"


def main():
    timing.start()
    text, tokenizers = texts()["English"][:4000], [timing.load(checkpoints.folder(name)) for name in NAMES]
    rows = ([f"`{name}`", *(speed_up(call, each, text) for each in tokenizers)] for name, call in CALLS.items())
    timing.table(["Method", *NAMES], rows)


if __name__ == "__main__":
    main()
