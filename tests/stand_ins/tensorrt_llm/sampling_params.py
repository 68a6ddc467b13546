"""As upstream: a slots dataclass, whose `_setup` takes the tokenizer first, lists the ids anew and returns self."""

import abc
import dataclasses


class LogitsProcessor(abc.ABC):
    @abc.abstractmethod
    def __call__(self, req_id, logits, token_ids, stream_ptr, client_id): ...


@dataclasses.dataclass(slots=True, kw_only=True)
class SamplingParams:
    bad: object = None
    stop: object = None
    bad_token_ids: object = None
    logits_processor: object = None
    _bad_word_ids: object = dataclasses.field(default=None, init=False)
    _stop_word_ids: object = dataclasses.field(default=None, init=False)

    def _setup(self, tokenizer, hf_model_config, generation_config, add_special_tokens=False):
        def listed(given):
            texts = [given] if isinstance(given, str) else given
            return [tokenizer.encode(text, add_special_tokens=add_special_tokens) for text in texts]

        if self.bad is not None:
            self._bad_word_ids = listed(self.bad)
        if self.stop is not None:
            self._stop_word_ids = listed(self.stop)
        return self

    def _get_bad_words(self):
        return [[token_id] for token_id in self.bad_token_ids or ()] + (self._bad_word_ids or [])
