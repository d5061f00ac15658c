"""One module a command: `NAME.py` defines the Typer function `command`, and that is all it takes.

A parameter whose type is a dataclass stands for one option a field, so commands can share groups
of options. Import NumPy and the library inside the function, since `--help` loads every module.
"""
