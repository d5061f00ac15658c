"""The experiments of the papers, declared as studies, and the tables that they report."""
