"""Reading networks, tables and changes: one file a format."""
