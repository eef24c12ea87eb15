"""Pooling: geometry and argument checks for every device, and the call into the CPU kernels."""
