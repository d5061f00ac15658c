"""Reading a YAML file, within the limits."""

from pathlib import Path
from typing import Any

import yaml

from wayshift.core.errors import InputError
from wayshift.core.limits import MAX_NESTING, MAX_YAML_CHARACTERS
from wayshift.formats.source import read_text

# Every value stays text. PyYAML has the C loader unless it was built without LibYAML.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_yaml(path: Path) -> Any:
    text, depth = read_text(path), 0
    if len(text) > MAX_YAML_CHARACTERS:
        raise InputError(f"the limit for a map's YAML is {MAX_YAML_CHARACTERS:,} characters.")
    try:
        # Parsing does not recurse. Loading does, and in C would overflow the stack.
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING or isinstance(event, yaml.AliasEvent):
                raise InputError(f"aliases, and nesting past {MAX_NESTING} levels, are refused.")
        return yaml.load(text, _LOADER)
    except (yaml.YAMLError, OverflowError) as error:
        raise InputError(f"it is not YAML: {' '.join(str(error).split())}") from error
