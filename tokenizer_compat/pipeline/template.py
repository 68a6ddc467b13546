"""Edits the special tokens that a post-processor puts around a text, and nothing else."""

import copy
from collections.abc import Collection, Mapping
from typing import Literal

from tokenizers import Tokenizer

from . import components
from .schema import Piece, Step, TemplateToken

Edge = Literal["bos", "eos"]
EDGES: tuple[Edge, Edge] = ("bos", "eos")

_FORMS: tuple[Literal["single", "pair"], ...] = ("single", "pair")


def edge_tokens(post_processor: Step | None, edge: Edge) -> list[str]:
    """Return the special tokens before (or after) a single text, the nearest first."""
    pieces = _oriented(as_template(post_processor)[1]["single"], edge)
    start = next((i for i, piece in enumerate(pieces) if "Sequence" in piece), 0)
    return [piece["SpecialToken"]["id"] for piece in reversed(pieces[:start])]


def add(post_processor: Step | None, edge: Edge, token: str, token_id: int, keep: Collection[str] = ()) -> Step | None:
    """Put `token` at that edge of each text. It takes the place of a lone token there, unless that is in `keep`."""
    present = edge_tokens(post_processor, edge)
    if token in present:
        return post_processor
    if len(present) == 1 and present[0] not in keep:
        return rename(post_processor, edge, present[0], token, token_id)
    others, template = as_template(post_processor)
    for form in _FORMS:
        pieces: list[Piece] = []
        for piece in _oriented(template[form], edge):
            if "Sequence" in piece:
                pieces.append({"SpecialToken": {"id": token, "type_id": piece["Sequence"]["type_id"]}})
            pieces.append(piece)
        template[form] = _oriented(pieces, edge)
    return _finish(others, template, {token: token_id})


def remove(post_processor: Step | None, edge: Edge, token: str) -> Step | None:
    """Take `token` away from that edge of each text."""
    if token not in edge_tokens(post_processor, edge):
        return post_processor
    others, template = as_template(post_processor)
    for form in _FORMS:
        pieces: list[Piece] = []
        for piece in _oriented(template[form], edge):
            if "Sequence" in piece:
                # The nearest one before this text, which may be all that separates a pair.
                for i in reversed(range(len(pieces))):
                    if "Sequence" in pieces[i]:
                        break
                    if pieces[i]["SpecialToken"]["id"] == token:
                        del pieces[i]
                        break
            pieces.append(piece)
        template[form] = _oriented(pieces, edge)
    return _finish(others, template, {})


def rename(post_processor: Step | None, edge: Edge, old: str, token: str, token_id: int) -> Step | None:
    """Put `token` in the place of `old`, if that stands at this edge."""
    if old not in edge_tokens(post_processor, edge):
        return post_processor
    if old in edge_tokens(post_processor, "eos" if edge == "bos" else "bos"):  # the other edge keeps it
        rest = remove(post_processor, edge, old)
        return add(rest, edge, token, token_id, keep=edge_tokens(rest, edge))
    others, template = as_template(post_processor)
    for piece in template["single"] + template["pair"]:
        if "SpecialToken" in piece and piece["SpecialToken"]["id"] == old:
            piece["SpecialToken"]["id"] = token
    return _finish(others, template, {token: token_id})


def without_leading(post_processor: Step | None, token: str) -> Step | None:
    """Take `token` away from the very start, and leave it before the second text of a pair."""
    others, template = as_template(post_processor)
    for form in _FORMS:
        if "SpecialToken" in (first := template[form][0]) and first["SpecialToken"]["id"] == token:
            del template[form][0]
    return _finish(others, template, {})


def renumbered(post_processor: Step | None, renames: Mapping[str, str], backend: Tokenizer) -> Step | None:
    """Return the post-processor with each special token under its new name, and with its id in `backend`."""

    def entry(token: str, old_id: int) -> tuple[str, int]:
        token = renames.get(token, token)
        return token, old_id if (token_id := backend.token_to_id(token)) is None else token_id

    steps = copy.deepcopy(components.steps("post_processor", post_processor))
    for step in steps:
        if "cls" in step:
            step["cls"], step["sep"] = entry(*step["cls"]), entry(*step["sep"])
        for special in step.get("special_tokens", {}).values():
            entries = list(map(entry, special["tokens"], special["ids"]))
            special["tokens"], special["ids"] = [token for token, _ in entries], [i for _, i in entries]
        for slot in (slot for form in _FORMS for piece in step.get(form, ()) for slot in piece.values()):
            slot["id"] = renames.get(slot["id"], slot["id"])
        if "special_tokens" in step:
            named = {renames.get(name, name): special for name, special in step["special_tokens"].items()}
            step["special_tokens"] = {name: special | {"id": name} for name, special in named.items()}
    return components.join("post_processor", steps)


def adds_nothing(post_processor: Step | None) -> bool:
    """Whether it leaves the ids, the type ids and the offsets as they are with no post-processor."""
    return as_template(post_processor) == as_template(None)


def trimming(post_processor: Step | None) -> list[bool]:
    """Return `add_prefix_space` of each step that trims offsets."""
    return [step["add_prefix_space"] for step in as_template(post_processor)[0] if step.get("trim_offsets")]


def as_template(post_processor: Step | None) -> tuple[list[Step], Step]:
    """Return the same post-processing as steps that only trim offsets, and one TemplateProcessing."""
    others: list[Step] = []
    template = _template([("A", 0)], [("A", 0), ("B", 1)], {})
    for step in components.steps("post_processor", post_processor):
        if step["type"] == "TemplateProcessing":
            template = copy.deepcopy(step)
        elif step["type"] in ("BertProcessing", "RobertaProcessing"):
            cls, sep = step["cls"][0], step["sep"][0]
            single = [(cls, 0), ("A", 0), (sep, 0)]
            second = [("B", 1), (sep, 1)] if step["type"] == "BertProcessing" else [(sep, 0), ("B", 0), (sep, 0)]
            template = _template(single, single + second, dict([step["cls"], step["sep"]]))
            if step.get("trim_offsets"):
                prefix = step["add_prefix_space"]
                others.append(
                    {"type": "ByteLevel", "add_prefix_space": prefix, "trim_offsets": True, "use_regex": True}
                )
        else:
            others.append(step)
    return others, template


def _template(single: list[tuple[str, int]], pair: list[tuple[str, int]], ids: dict[str, int]) -> Step:
    def pieces(form: list[tuple[str, int]]) -> list[Piece]:
        return [{"SpecialToken" if name in ids else "Sequence": {"id": name, "type_id": kind}} for name, kind in form]

    return {"type": "TemplateProcessing", "single": pieces(single), "pair": pieces(pair), "special_tokens": _ids(ids)}


def _ids(ids: dict[str, int]) -> dict[str, TemplateToken]:
    return {token: {"id": token, "ids": [token_id], "tokens": [token]} for token, token_id in ids.items()}


def _finish(others: list[Step], template: Step, ids: dict[str, int]) -> Step | None:
    used = {piece["SpecialToken"]["id"] for piece in template["single"] + template["pair"] if "SpecialToken" in piece}
    known = template["special_tokens"] | _ids(ids)
    template["special_tokens"] = {token: entry for token, entry in known.items() if token in used}
    return components.join("post_processor", [*others, template])


def _oriented(pieces: list[Piece], edge: Edge) -> list[Piece]:
    return pieces if edge == "bos" else pieces[::-1]
