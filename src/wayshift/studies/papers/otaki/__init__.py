"""Otaki, Nishi and Yoshimura (2019): its experiments under two readings, and its future work."""
