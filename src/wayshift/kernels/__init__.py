"""All compiled code. Kernels check no bounds: callers validate every array first."""
