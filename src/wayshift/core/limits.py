"""Sizes past which input is refused at once. They lie above what a workstation can learn on."""

MAX_NODES = 100_000_000
MAX_EDGES = 250_000_000
MAX_PAIRS = 500_000_000
MAX_CELLS = 100_000_000
MAX_FILE_BYTES = 16 * 2**30  # after decompression
MAX_COST = 1e15  # sums of squares of costs stay far from overflow
MAX_EXPANSION = 100  # a compressed file may grow this many times...
FREE_EXPANSION_BYTES = 64 * 2**20  # ...or to this size, whichever is more
MAX_NESTING = 64  # of XML elements and of JSON or YAML brackets
MAX_YAML_CHARACTERS = 10_000_000  # about 100,000 Open-RMF lanes
MAX_TURNS_AN_EDGE = 100  # on average, where a file lists the legal turns; roads have about 3
MAX_LINE_BYTES = 2**20  # of a DIMACS file
MAX_RESTRICTION_EDGES = 50  # along one OpenStreetMap turn restriction
MAX_COLUMNS = 10_000
MAX_TITLE_LINES = 100  # above the header of a table
MAX_MATRIX_CELLS = 500_000_000
MAX_RUNS = 10_000_000  # of a study
