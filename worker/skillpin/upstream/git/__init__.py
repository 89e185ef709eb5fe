"""Reading repositories with Git: resolving a ref, fetching a commit, and the cache."""
