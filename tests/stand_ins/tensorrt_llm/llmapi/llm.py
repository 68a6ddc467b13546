"""As upstream: `args` has the settings, with these defaults, and `tokenizer` is the wrapper."""

import enum
from types import SimpleNamespace

from .tokenizer import load_hf_tokenizer

SamplerType = enum.Enum("SamplerType", {name: name for name in ("auto", "TorchSampler", "TRTLLMSampler")}, type=str)
DEFAULTS = {"backend": "pytorch", "disable_overlap_scheduler": False, "max_beam_width": 1, "speculative_config": None}


class BaseLLM:
    def __init__(self, model, skip_tokenizer_init=False, sampler_type="auto", **kwargs):
        self.args = SimpleNamespace(**DEFAULTS | kwargs, sampler_type=SamplerType(sampler_type))
        self.tokenizer = None if skip_tokenizer_init else load_hf_tokenizer(model)


class LLM(BaseLLM):
    def generate(self, inputs, sampling_params):
        """Sample greedily from a model that wants to go on with its prompt's last word, in any pieces.

        As on the PyTorch backend, the processor comes through a pickle, and gets a view of the batch's logits with
        the shape (beams, 1, vocabulary), each beam's ids from the prompt on, and no stream.
        """
        import pickle

        import torch

        processor = pickle.loads(pickle.dumps(sampling_params.logits_processor))
        inner, prompt, wanted = self.tokenizer.tokenizer, self.tokenizer.encode(inputs), " " + inputs.split()[-1]
        ids = list(prompt)
        while wanted:
            logits = torch.zeros(2, len(inner) + 7)[:, : len(inner)]
            for size in range(1, len(wanted) + 1):
                if len(spelled := inner.encode(wanted[:size])) == 1:
                    logits[1, spelled[0]] = size
            if processor:
                processor(0, logits[1:].view(1, 1, -1), [ids], None, None)
            ids.append(int(logits[1].argmax()))
            wanted = wanted[int(logits[1].max()) or len(wanted) :]
        return SimpleNamespace(outputs=[SimpleNamespace(text=inner.decode(ids[len(prompt) :]))])
