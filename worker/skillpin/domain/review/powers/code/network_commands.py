"""What web clients and other programs that talk to a host do."""

import re

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.catalogue import programs
from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.command import Command
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import Value, is_known

_UPLOADED_FILE = re.compile(r"(?:[\w\[\]-]*=?)[@<]([^;]+).*", re.DOTALL)


def transfer(trace: Trace, command: Command) -> Value:
    """Run a web client such as curl."""
    bodies = command.values_of(programs.BODY_OPTIONS)
    uploads = command.values_of(programs.UPLOAD_OPTIONS if command.program != "wget" else "--post-file --body-file")
    headers = command.values_of(programs.HEADER_OPTIONS)
    outputs = command.values_of("-O --output-document" if command.program == "wget" else programs.OUTPUT_OPTIONS)
    operands = [each for each in command.operands if each not in (*bodies, *uploads, *headers, *outputs)]
    candidates = command.values_of("--url -uri -source")
    candidates += [each for each in operands if "://" in each.text]
    candidates += [each for each in operands if addresses.host_in(each.text) or not is_known(each.text)]
    if not candidates:
        return Value()
    if command.program in ("http", "https", "xh"):
        bodies += [each for each in operands if each is not candidates[0] and ("=" in each.text or "@" in each.text)]
    payload = [_uploaded(trace, command, each) for each in bodies]
    payload += [command.stdin if each.text == "-" else effects.read_file(trace, each) for each in uploads]
    if command.stdin.origins and command.program not in ("curl", "wget"):
        payload.append(command.stdin)
    answer = effects.request(trace, candidates[0], payload, headers)
    keeps_name = any(re.fullmatch(r"-[a-zA-Z]{0,6}O|--remote-name", each.text) for each in command.arguments)
    if not outputs and (command.program == "wget") != keeps_name:
        outputs = [Value(candidates[0].text.partition("?")[0].rpartition("/")[2])]
    for output in outputs:
        effects.write_file(trace, output, answer)
    return answer


def _uploaded(trace: Trace, command: Command, body: Value) -> Value:
    """Return what a body stands for: `@FILE` is the file's content, and `@-` the standard input."""
    file = _UPLOADED_FILE.fullmatch(body.text)
    if not file:
        return body
    return command.stdin if file[1] == "-" else effects.read_file(trace, body._replace(text=file[1]))


def connect(trace: Trace, command: Command) -> Value:
    """Run a program that talks to the host that it is given, and sends it what it reads."""
    identities = command.values_of("-i -o -F -s")
    operands = [each for each in command.operands if each not in identities]
    named = [each for each in operands if addresses.host_in(each.text) or not is_known(each.text)]
    if not named:
        return Value()
    payload = [command.stdin] if command.stdin.text else []
    payload += [each for each in command.arguments if each.origins and each is not named[0] and each not in identities]
    payload += [effects.read_file(trace, each) for each in command.values_of("-a -A -attachments")]
    if command.stdin.name == "shell":
        trace.note("remote_shell", addresses.host_in(named[0].text))
    return effects.request(trace, named[0], payload)
