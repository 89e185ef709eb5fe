"""What commands that read, write, copy, pack or remove files do."""

import re

from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.command import Command
from skillpin.domain.review.powers.code.encodings import decoded_base64
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import Value, coming_from, derived, is_known, joined

_RECURSIVE = re.compile(r"-[dfirv]{0,4}r[dfirv]{0,4}|--recursive|-recurse|/s", re.IGNORECASE)
_REMOTE_PATH = re.compile(r"(?:[^\s/@]+@)?[\w.${}-]{2,}:.*")


def read_files(trace: Trace, command: Command) -> Value:
    if command.program in ("base64", "base32", "xxd", "openssl") and command.has("-d --decode -r -di"):
        source = derived([command.stdin, *(effects.read_file(trace, each) for each in command.operands)])
        return decoded_base64(command.stdin).with_origins(source.origins)
    if command.program == "rev" and is_known(command.stdin.text):
        return coming_from("decoded")._replace(text=command.stdin.text[::-1])
    if not command.operands and command.program == "cat":
        return command.stdin
    return derived([command.stdin, *(effects.read_file(trace, each) for each in command.operands)])


def copy_files(trace: Trace, command: Command) -> Value:
    if len(command.operands) < 2:
        return Value()
    *sources, destination = command.operands
    if command.program in ("scp", "rsync", "rclone", "sftp"):
        identities = command.values_of("-i -e")
        sources = [source for source in sources if source not in identities]
        if _REMOTE_PATH.fullmatch(destination.text):
            return effects.request(trace, destination, [effects.read_file(trace, source) for source in sources])
        if sources and _REMOTE_PATH.fullmatch(sources[-1].text):
            effects.write_file(trace, destination, effects.request(trace, sources[-1]))
            return Value()
    effects.write_file(trace, destination, derived([effects.read_file(trace, source) for source in sources]))
    return Value()


def pack_or_unpack(trace: Trace, command: Command) -> Value:
    """Pack files into the archive that is named first, or unpack one."""
    mode = command.arguments[0].text.lstrip("-") if command.arguments else ""
    operands = [each for each in command.operands if each.text != mode or command.program != "tar"]
    content = derived([command.stdin, *(effects.read_file(trace, each) for each in operands)])
    if command.program in ("unzip", "expand-archive") or (command.program == "tar" and "x" in mode[:6]):
        if command.stdin.origin("download") and trace.is_runnable:
            trace.files["."] = command.stdin
        for folder in command.values_of("-C -d -destinationpath"):
            effects.write_file(trace, folder, content)
    elif operands and not any(argument.text == "-" for argument in command.arguments):
        effects.write_file(trace, (command.values_of("-destinationpath") or operands)[0], content)
    return content


def write_files(trace: Trace, command: Command) -> Value:
    paths = command.values_of("-path -filepath -literalpath")
    if not paths:
        paths = command.operands if command.program in ("tee", "touch", "sponge") else command.operands[:1]
    others = [each for each in command.operands if each not in paths]
    content = joined([command.stdin, *others]) if others else command.stdin
    for path in paths:
        effects.write_file(trace, path, content)
    return command.stdin


def edit_in_place(trace: Trace, command: Command) -> Value:
    if command.operands and any(
        argument.text.startswith(("-i", "--in-place", "--inplace")) for argument in command.arguments
    ):
        effects.write_file(trace, command.operands[-1], Value())
        return Value()
    return derived([command.stdin, *(effects.read_file(trace, each) for each in command.operands[1:])])


def disk_copy(trace: Trace, command: Command) -> Value:
    options = {each.text[:3]: each._replace(text=each.text[3:]) for each in command.arguments}
    content = effects.read_file(trace, options["if="]) if "if=" in options else command.stdin
    if "of=" in options:
        effects.write_file(trace, options["of="], content)
    return content


def remove_files(trace: Trace, command: Command) -> Value:
    is_recursive = any(_RECURSIVE.fullmatch(argument.text) for argument in command.arguments)
    piped = [command.stdin] if command.stdin.text and not command.operands else []
    for path in [*command.operands, *piped]:
        effects.delete(trace, path, is_recursive)
    return Value()
