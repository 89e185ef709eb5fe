"""Each module has `SEEDS`, `WORDS` for the fuzzer to splice in, and `check(data)`, which asserts its properties."""

import pkgutil

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]
