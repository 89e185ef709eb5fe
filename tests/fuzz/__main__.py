"""`python -m tests.fuzz SECONDS [TARGET...]`: fuzz each target in turn. What is learnt and found stays in .fuzz/."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

from tests.fuzz.targets import NAMES


def fuzz(name, seconds):
    """libFuzzer ends the process when it is done."""
    import atheris

    with atheris.instrument_imports(include=["skillpin"]):
        target = import_module(f"tests.fuzz.targets.{name}")
    corpus, words = Path(".fuzz", name), Path(".fuzz", f"{name}.dict")
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    words.write_text("".join('"' + "".join(rf"\x{byte:02x}" for byte in word) + '"\n' for word in target.WORDS))
    flags = [f"-max_total_time={seconds}", "-timeout=10", f"-dict={words}", f"-artifact_prefix={corpus}-"]
    atheris.Setup([name, *flags, "-verbosity=0", "-print_final_stats=1", str(corpus)], target.check)
    atheris.Fuzz()


def main(seconds="40", *names):
    if not seconds.isdigit() or not int(seconds) or set(names) - set(NAMES):
        sys.exit(f"Give the seconds for each target, then any of: {', '.join(NAMES)}.")
    if len(names) == 1:
        fuzz(names[0], seconds)
    failed = []
    for name in names or NAMES:
        print(f"== {name} ==", flush=True)
        if subprocess.run([sys.executable, "-m", "tests.fuzz", seconds, name]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}. The inputs are in .fuzz/." if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
