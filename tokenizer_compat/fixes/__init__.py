"""One module for each fix in compat_matrix.toml. Its `attach(patcher, module)` is called for each of its seams."""
