"""Chooses the probes for one tokenizer, and says what each `Call` does."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ..pipeline import backends, comparison, probes
from ..pipeline.probes import Call, Probe
from ..upstream import wrappers
from ..upstream.protocols import FastTokenizer

_ADDED_TO_A_LINE = 10

# Lock files hold what the calls gave, so neither a call nor what follows here may ever change. Add another.
_SHORT, _LONG = "a cat", "a cat in a garden, and a dog on the path behind it"
_SYSTEM = {"role": "system", "content": "Be brief."}
_CHAT = [
    {"role": "user", "content": "What is  12 + 30?"},
    {"role": "assistant", "content": "It is 42.\n"},
    {"role": "user", "content": "Thanks!"},
]
_CITY = {"type": "object", "properties": {"city": {"type": "string", "description": "A name"}}, "required": ["city"]}
_TOOL = {"type": "function", "function": {"name": "weather", "description": "Tells the weather", "parameters": _CITY}}
_NO_DATE = "{% macro strftime_now(format) %}today{% endmacro %}"  # or a lock would last until midnight


def text_probes(tokenizer: FastTokenizer) -> list[Probe]:
    """Return the probes whose outputs a program does not change by choosing a pad token, a side or a template."""
    lines: list[Probe] = [*probes.standard(tokenizer.eos_token or tokenizer.sep_token)]
    added = _added_tokens(tokenizer)
    foreign = [content for content in added if not content.isascii()]  # which stock may corrupt
    sample = list(dict.fromkeys([*foreign[:50], *foreign[-50:], *added[:: max(1, len(added) // 30)], *added[-30:]]))
    for start in range(0, len(sample), _ADDED_TO_A_LINE):
        lines.append(" ".join(f"a {content} b" for content in sample[start : start + _ADDED_TO_A_LINE]))
    if wrappers.is_fast(tokenizer):
        lines += comparison.entries_that_merges_miss(backends.readable(tokenizer.backend_tokenizer))[:5]
    return [*lines, Call.ENCODED, Call.BARE, Call.SKIPPING]


def bos_probes(tokenizer: FastTokenizer) -> list[Probe]:
    """Return texts that bring their own BOS, as a rendered chat does."""
    lines: list[Probe] = [f"{tokenizer.bos_token}Hello there"] if tokenizer.bos_token else []
    return lines + _rendered_chats(tokenizer)


def all_probes(tokenizer: FastTokenizer) -> list[Probe]:
    """Return the probes for a tokenizer that is just as it was loaded."""
    has_chats = getattr(tokenizer, "chat_template", None) or _rendered_chats(tokenizer)  # Mistral's need no template
    chats = [Call.CHAT, Call.SYSTEM_CHAT, Call.TOOL_CHAT] if has_chats else []
    return [*text_probes(tokenizer), *bos_probes(tokenizer), Call.PADDED, Call.TRUNCATED, *chats]


def _added_tokens(tokenizer: FastTokenizer) -> list[str]:
    with suppress(AttributeError, NotImplementedError):  # Mistral's backend has none, and says so in either way
        return [token.content for _, token in sorted(tokenizer.added_tokens_decoder.items())]
    return []


def _rendered_chats(tokenizer: FastTokenizer) -> list[Probe]:
    with suppress(Exception):  # it has no template, or one that refuses this chat
        return [_chat(tokenizer, _CHAT, tokenize=False)]
    return []


def _chat(tokenizer: FastTokenizer, messages: object, **options: Any) -> Any:
    template = (
        tokenizer.get_chat_template(tools=options.get("tools")) if getattr(tokenizer, "chat_template", None) else ""
    )
    if "strftime_now" in template:
        options["chat_template"] = _NO_DATE + template
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True, **options)


def _chat_ids(tokenizer: FastTokenizer, messages: object, **options: Any) -> Any:
    return _chat(tokenizer, messages, tokenize=True, return_dict=True, **options)["input_ids"]


CALLS: dict[Call, Callable[[FastTokenizer], Sequence[int]]] = {
    Call.ENCODED: lambda tokenizer: tokenizer.encode(_SHORT),
    Call.BARE: lambda tokenizer: tokenizer.encode(_SHORT, add_special_tokens=False),
    Call.SKIPPING: lambda tokenizer: tokenizer.encode(_SHORT),
    Call.PADDED: lambda tokenizer: tokenizer([_SHORT, _LONG], padding=True)["input_ids"][0],
    Call.TRUNCATED: lambda tokenizer: tokenizer(_LONG, truncation=True, max_length=8)["input_ids"],
    Call.CHAT: lambda tokenizer: _chat_ids(tokenizer, _CHAT),
    Call.SYSTEM_CHAT: lambda tokenizer: _chat_ids(tokenizer, [_SYSTEM, *_CHAT]),
    Call.TOOL_CHAT: lambda tokenizer: _chat_ids(tokenizer, _CHAT, tools=[_TOOL]),
}
