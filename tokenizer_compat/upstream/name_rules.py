"""What `AutoTokenizer` makes of a checkpoint's name, by which the same files can load as another class."""

from fnmatch import fnmatch


def verdict(name: str, has_model_type: bool) -> tuple[bool, str]:
    """Return a value that is the same for two names if transformers treats them alike.

    Newer releases list the Hub names that get the generic class. Older ones look for a model type in the name, where
    no config.json gives one.
    """
    from transformers.models.auto import configuration_auto, tokenization_auto

    patterns = getattr(tokenization_auto, "MODEL_IDS_TO_TOKENIZERS_BACKEND", ())
    types = [] if has_model_type else [each for each in configuration_auto.CONFIG_MAPPING_NAMES if each in name]
    return any(fnmatch(name.lower(), pattern) for pattern in patterns), max(types, key=len, default="")
