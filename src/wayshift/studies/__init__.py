"""Comparing methods over maps, changes and seeds, and the experiments of the papers."""
