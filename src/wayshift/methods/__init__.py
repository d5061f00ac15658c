"""`learn`, `adapt` and `solve`, and one module for each family of methods."""
