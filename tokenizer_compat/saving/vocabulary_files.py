"""Writes the files that go beside tokenizer.json, true to the tokenizer as it now is, and leaves none that is stale.

Converters and v4's slow classes read them. Like stock, each rank writes the same bytes and reads none of them back.
"""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from tokenizers import Tokenizer, models

from ..pipeline import backends, files, tokenizer_file
from ..upstream import extra_tokens, source_files
from ..upstream.protocols import FastTokenizer
from ..upstream.source_files import SENTENCEPIECE, TOKEN_LISTS, VOCABULARY
from ..vocabulary import sentencepiece_pieces

_WRITES = {models.BPE: {"vocab.json", "merges.txt"}, models.WordPiece: {"vocab.txt"}}


class Folder:
    """The files of one save. Make it before stock writes anything, and call `complete` afterwards."""

    def __init__(self, tokenizer: FastTokenizer, folder: str, prefix: str | None) -> None:
        self._tokenizer, self._backend = tokenizer, backends.readable(tokenizer._tokenizer)
        self._folder, self._prefix = folder, prefix
        fingerprint = source_files.fingerprint(self._backend)
        source = source_files.of(tokenizer)
        self._source = source["paths"] if source else _files_given_to(tokenizer)
        self._model_is_unchanged = not source or source["fingerprint"] == fingerprint
        self._already_there = {
            name for name in (*SENTENCEPIECE, *VOCABULARY, *TOKEN_LISTS) if self._path(name).exists()
        }
        self._writable = _WRITES.get(type(self._backend.model), set())
        unexplained = self._already_there - self._writable - self._source.keys() - set(TOKEN_LISTS)
        self._of_another_model = unexplained if unexplained and self._held_another_model(fingerprint) else set()
        self.notes: list[str] = []

    def complete(self, by_stock: tuple[str, ...], *, keeps_source: bool) -> tuple[str, ...]:
        """Return the paths of all the files of the save. `keeps_source` is False if only tokenizer.json is wanted."""
        written = {Path(path) for path in by_stock}
        wanted = self._already_there | (self._source.keys() if keeps_source else set())
        paths = list(by_stock)
        if any(self._path(name) not in written for name in wanted & self._writable):
            paths += self._backend.model.save(self._folder, self._prefix)
        paths += self._write_token_lists(wanted, written)
        for name in sorted(self._of_another_model):
            self._set_aside(name, "it belongs to the tokenizer that was here before")
        for name in sorted(self._source.keys() - self._writable - set(TOKEN_LISTS)):
            if name in SENTENCEPIECE and name in wanted and not self._model_is_unchanged and self._extend(name):
                paths.append(str(self._path(name)))
            elif name in (*SENTENCEPIECE, *VOCABULARY) and not self._model_is_unchanged:
                self._set_aside(name, "the vocabulary has changed since it was loaded")
                paths = [path for path in paths if Path(path) != self._path(name)]
            elif name in wanted and self._path(name) not in written:
                paths += self._copy(name)
        return tuple(dict.fromkeys(paths))

    def _write_token_lists(self, wanted: set[str], written: set[Path]) -> list[str]:
        size = self._backend.get_vocab_size(with_added_tokens=False)
        added = {token.content: i for i, token in self._backend.get_added_tokens_decoder().items() if i >= size}
        named = {key: str(token) for key, token in self._tokenizer.special_tokens_map.items() if isinstance(token, str)}
        listed = extra_tokens.listed_on(self._tokenizer)
        contents = {
            "added_tokens.json": added,
            "special_tokens_map.json": named | ({"additional_special_tokens": listed} if listed else {}),
        }
        if added and wanted.intersection((*SENTENCEPIECE, *VOCABULARY)):  # which alone would lack them
            wanted = wanted | {"added_tokens.json"}
        # v4 names added_tokens.json among its files even where it has nothing to write there.
        names = [
            name for name in TOKEN_LISTS if name in wanted and (self._path(name) not in written or not contents[name])
        ]
        for name in names:
            files.write_json(self._path(name), contents[name])
        return [str(self._path(name)) for name in names]

    def _copy(self, name: str) -> list[str]:
        try:
            with suppress(shutil.SameFileError):
                shutil.copyfile(self._source[name], self._path(name))
        except FileNotFoundError:
            self.notes.append(f"{name} is not written, since {self._source[name]} is gone")
            return []
        return [str(self._path(name))]

    def _extend(self, name: str) -> bool:
        """Write the SentencePiece model with the entries that the tokenizer has gained, if that is all that changed."""
        source = Path(self._source[name])
        content = sentencepiece_pieces.extended(source.read_bytes(), self._backend) if source.is_file() else None
        if content:  # in one step, since it may be the source, which another rank is reading
            partial = self._path(f"{name}.{secrets.token_hex(8)}")
            partial.write_bytes(content)
            partial.replace(self._path(name))
        return bool(content)

    def _set_aside(self, name: str, reason: str) -> None:
        """Take a file out of the way. One that was there before may be the only copy, so it is renamed."""
        path = self._path(name)
        with suppress(FileNotFoundError):  # another rank has seen to it
            path.replace(f"{path}.stale") if name in self._already_there else path.unlink()
        done = f"is renamed to {path.name}.stale" if name in self._already_there else "is not written"
        self.notes.append(f"{path.name} {done}, since {reason}")

    def _held_another_model(self, fingerprint: list[str | None]) -> bool:
        try:
            earlier: Tokenizer = tokenizer_file.read(self._path("tokenizer.json"))
        except (OSError, files.BrokenFile):  # there is none, or another rank is writing it
            return False
        return source_files.fingerprint(earlier) != fingerprint

    def _path(self, name: str) -> Path:
        return Path(self._folder, f"{self._prefix}-{name}" if self._prefix else name)


def _files_given_to(tokenizer: FastTokenizer) -> dict[str, str]:
    """Return the files that a tokenizer was constructed from, under the names that its class has for them."""
    names: dict[str, str] = getattr(tokenizer, "vocab_files_names", {})
    given = {name: tokenizer.init_kwargs.get(key) or vars(tokenizer).get(key) for key, name in names.items()}
    return {
        name: os.fspath(path)
        for name, path in given.items()
        if isinstance(path, str | Path) and name != "tokenizer.json"
    }
