"""The values of the shim's three variables, which together decide what a program here gets."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import _tokenizer_compat_startup

from ..loading import skip_list
from ..patching import matrix, switch
from .sources import Source


@dataclass(frozen=True)
class Setting:
    shim: bool
    skip: tuple[str, ...] = ()
    disable: tuple[str, ...] = ()

    @classmethod
    def of_this_environment(cls) -> "Setting":
        """Return what a program without `import tokenizer_compat` gets. In audit mode, that is stock."""
        skip, disable = (tuple(switch.listed_in(f"TOKENIZER_COMPAT_{name}")) for name in ("SKIP", "DISABLE"))
        return cls(_tokenizer_compat_startup.mode() == "on", skip, disable)

    def __str__(self) -> str:
        exceptions = self.changes_from(Setting(shim=True)) if self.shim else ""
        return in_words(matrix.installed_version("transformers"), self.shim) + (
            f" and {exceptions}" if exceptions else ""
        )

    def changes_from(self, other: "Setting") -> str:
        """Return the assignments, for a shell, that turn another setting into this one."""
        changed = self._variables().items() - other._variables().items()
        return " ".join(f"{name}={shlex.quote(value)}" for name, value in sorted(changed))

    def merged(self, others: list["Setting"]) -> "Setting":
        """Return this setting with all the changes that the others make to it."""

        def entries(own: tuple[str, ...], changed: list[tuple[str, ...]]) -> tuple[str, ...]:
            kept = [entry for entry in own if all(entry in each for each in changed)]
            return tuple(dict.fromkeys([*kept, *(entry for each in changed for entry in each if entry not in own)]))

        return Setting(
            self.shim or any(other.shim for other in others),
            entries(self.skip, [other.skip for other in others]),
            entries(self.disable, [other.disable for other in others]),
        )

    def skips(self, source: Source) -> bool:
        return self.shim and self.not_skipping(source) != self

    def notes_on(self, source: Source) -> list[str]:
        return ["loaded as on stock, since TOKENIZER_COMPAT_SKIP names it"] if self.skips(source) else []

    def skipping(self, source: Source) -> "Setting":
        return replace(self, skip=(*self.skip, skip_list.entry_for(source.checkpoint.name)))

    def not_skipping(self, source: Source) -> "Setting":
        where = source.checkpoint.name, str(source.folder)
        return replace(self, skip=tuple(entry for entry in self.skip if not skip_list.names(entry, *where)))

    def effect_on(self, source: Source) -> tuple[bool, bool, frozenset[str]]:
        """Return a value that is the same wherever a setting does the same to a model's files."""
        return self.shim, self.skips(source), frozenset(self.disable if self.shim else ())

    def apply(self) -> None:
        """Make this the setting of the whole process."""
        switch.uninstall()
        os.environ.update(self._variables())
        switch.install()

    @contextmanager
    def in_variables(self) -> Iterator[None]:
        """Have the processes that are started inside inherit this setting."""
        before = {name: os.environ[name] for name in self._variables() if name in os.environ}
        os.environ.update(self._variables())
        try:
            yield
        finally:
            for name in self._variables():
                del os.environ[name]
            os.environ.update(before)

    def _variables(self) -> dict[str, str]:
        return {
            "TOKENIZER_COMPAT": str(int(self.shim)),
            "TOKENIZER_COMPAT_DISABLE": ",".join(self.disable),
            "TOKENIZER_COMPAT_SKIP": ",".join(self.skip),
        }


STOCK = Setting(shim=False)


def in_words(release: str | None, shim: bool) -> str:
    return f"transformers {release} with the shim" if shim else f"stock transformers {release}"


def here() -> str:
    """Return, in words, what a program in this environment gets."""
    now = Setting.of_this_environment()
    if not now.shim:
        return f"{now}, since TOKENIZER_COMPAT does not switch the shim on"
    if variable_works():
        return str(now)
    return f"{now}, which in this installation a program gets only through `import tokenizer_compat`"


def variable_works() -> bool:
    """Whether TOKENIZER_COMPAT=1 alone switches the shim on in a new interpreter. It does not after `--target`."""
    script = "import sys; sys.exit('tokenizer_compat' not in sys.modules)"
    variables = os.environ | {"TOKENIZER_COMPAT": "1"}
    return subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True).returncode == 0
