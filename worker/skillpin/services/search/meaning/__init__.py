"""Search by meaning. Nothing here loads a library of the extra `semantic` until a model is set and needed."""
