"""Prints, as JSON, the public tokenizer surface of the installed transformers. test_surface.py runs it on v4."""

import ast
import inspect
import json
from importlib import import_module
from pathlib import Path

import transformers

ROOT = Path(transformers.__file__).parent


def defined_in(statements):
    """The names that a module's own statements define, as opposed to import."""
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name
        elif isinstance(statement, ast.Assign):
            yield from (node.id for target in statement.targets for node in ast.walk(target) if hasattr(node, "id"))
        elif isinstance(statement, ast.If):
            yield from defined_in(statement.body + statement.orelse)


def public(names):
    return sorted({name for name in names if not name.startswith("_") and name != "logger"})


def positional(cls):
    parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
    return [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]


def surface():
    found = {"modules": {}, "classes": {}, "signatures": {}, "top_level": []}
    for path in sorted([*ROOT.rglob("tokenization_*.py"), ROOT / "convert_slow_tokenizer.py"]):
        name = ".".join(["transformers", *path.relative_to(ROOT).with_suffix("").parts])
        found["modules"][name] = names = public(defined_in(ast.parse(path.read_text("utf-8")).body))
        found["top_level"] += [each for each in names if each in transformers.__all__]
        if "deprecated" in name or name.endswith(("_tf", "pop2piano")):  # their imports need more packages
            continue
        module = import_module(name)
        for cls in (getattr(module, each, None) for each in names):
            is_tokenizer = isinstance(cls, type) and issubclass(cls, transformers.SpecialTokensMixin)
            if (is_tokenizer or cls is transformers.BatchEncoding) and cls.__module__ == name:
                found["classes"][f"{name}:{cls.__name__}"] = public(dir(cls))
                found["signatures"][f"{name}:{cls.__name__}"] = positional(cls)
    return found


if __name__ == "__main__":
    print(json.dumps(surface()))
