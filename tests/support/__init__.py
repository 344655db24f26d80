"""Real kernels, browsers and servers for the tests and the benchmarks."""
