"""One module for each row of compat_matrix.toml, each with an `attach(patcher, module)`."""
