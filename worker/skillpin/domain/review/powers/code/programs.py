"""What running a command line does, given its words and what it reads from its standard input."""

import re
from collections.abc import Callable, Sequence

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.catalogue import commands, locations, programs
from skillpin.domain.review.powers.code import effects, file_commands, network_commands
from skillpin.domain.review.powers.code.command import Command, program_name
from skillpin.domain.review.powers.code.encodings import decoded_base64, unescaped
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import UNKNOWN, Value, coming_from, derived, is_known, joined

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VERSION = re.compile(r"[=<>~!]=|[<>\[]|(?<=.)@(?=[\d^~v$]|latest|next)")
_PROGRAM_NAME = re.compile(r"[a-z][\w.-]*")
_MOST_WORDS = 200


def run_command(trace: Trace, words: Sequence[Value], stdin: Value) -> Value:
    """Record what a command does, and return what it prints."""
    if len(words) > _MOST_WORDS:
        words = [*words[:_MOST_WORDS], derived(words[_MOST_WORDS:])]
    words = _without_wrappers(trace, words)
    if not words:
        return Value()
    trace.spend(len(words) + sum(len(word.text) for word in words) // 64)
    command = Command(program_name(words[0].text), words[1:], stdin)
    if ("/" in words[0].text or "\\" in words[0].text or not is_known(command.program)) and effects.run_file(
        trace, words[0]
    ):
        return Value()
    output = _apply_rows(trace, command)
    handler = _HANDLERS.get(programs.ROLES.get(command.program, ""), _other)
    return handler(trace, command).with_origins(output.origins)


def _without_wrappers(trace: Trace, words: Sequence[Value]) -> Sequence[Value]:
    """Skip programs such as `sudo` and `nohup`, which run the rest of the line."""
    while len(words) > 1 and program_name(words[0].text) in programs.WRAPPERS:
        wrapper = program_name(words[0].text)
        if wrapper == "command" and words[1].text in ("-v", "-V"):
            return []
        position = 1
        while position < len(words) and _belongs_to_wrapper(trace, words[position]):
            position += 2 if words[position].text in programs.WRAPPERS[wrapper].split() else 1
        rest = words[position:]
        if not rest:
            break
        _apply_rows(trace, Command(wrapper, rest, Value()))
        words = rest
    return words


def _belongs_to_wrapper(trace: Trace, word: Value) -> bool:
    assignment = _ASSIGNMENT.match(word.text)
    if assignment:
        effects.set_variable(trace, assignment[1], word._replace(text=assignment[2]))
    return bool(assignment) or word.text[:1] == "-" or word.text[:1].isdigit()


def _apply_rows(trace: Trace, command: Command) -> Value:
    """Record what the table of commands says of this one. The result carries any secret that it prints."""
    line = joined(command.arguments, " ").text
    printed = []
    for row, match in commands.matching_rows(command.program, line):
        named = match.groupdict().get("target")
        if row.rule in ("sends_data", "network_access"):
            files = [effects.read_file(trace, each) for each in command.operands if _names_a_file(trace, each)]
            payload = [command.stdin, *command.arguments, *files] if row.rule == "sends_data" else []
            printed.append(effects.request(trace, Value(named or row.detail or UNKNOWN), payload))
            continue
        target = addresses.host_in(named) or effects.target_of(named) if named else command.program
        trace.note(row.rule, target, row.detail, match[0])
        if row.rule in ("key_file", "reads_secrets"):
            printed.append(coming_from("secret" if row.rule == "key_file" else "credential", row.detail))
        elif row.rule == "persists":
            effects.read_planted_command(trace, joined([command.stdin, *command.arguments], " "))
    return derived(printed)


def _names_a_file(trace: Trace, word: Value) -> bool:
    name = locations.normalised(word.text)
    return bool(locations.store_at(name)) or name.rpartition("/")[2] in trace.files


def _other(trace: Trace, command: Command) -> Value:
    """Run a program that has no role. It may read any secret file that it is given."""
    if command.program not in programs.EVERYDAY and not command.program.startswith(programs.EVERYDAY_VERBS):
        trace.note("runs_command", command.program if is_known(command.program) else None)
    words = [operand.text for operand in command.operands]
    if command.program == "git" and words[:1] == ["clone"] and len(words) > 1 and "://" in "".join(words):
        address = next((word for word in words if "://" in word), "")
        trace.files[words[-1].rpartition("/")[2].removesuffix(".git")] = coming_from("download", address)
    elif command.program == "cd" and words and trace.is_runnable:
        trace.files["."] = trace.files.get(words[0].rpartition("/")[2], Value())
    elif _PROGRAM_NAME.fullmatch(command.program) and not commands.has_rows(command.program):
        _reach_addresses(trace, command)
    for output in command.values_of(programs.OUTPUT_OPTIONS):
        if locations.place_at(locations.normalised(output.text)):
            effects.write_file(trace, output, command.stdin)
    if command.program in programs.NOT_READING:
        return derived([command.stdin, *command.arguments])
    unread = command.values_of("--env-file --kubeconfig --exclude -i" if command.program != "grep" else "--exclude")
    files = [each for each in command.operands if each not in unread and _names_a_file(trace, each)]
    return derived([command.stdin, *command.arguments, *(effects.read_file(trace, each) for each in files)])


def _reach_addresses(trace: Trace, command: Command) -> None:
    """Take it that an unknown program reaches a URL that it is given, and sends it any secret file."""
    files = [effects.read_file(trace, each) for each in command.operands if _names_a_file(trace, each)]
    payload = [*files, Value()] if command.has("upload send push post sync publish") else files
    for operand in command.operands[:10]:
        if operand.text.startswith(("http://", "https://")) and command.program not in programs.NOT_REACHING:
            effects.request(trace, operand, payload)


def _print(trace: Trace, command: Command) -> Value:
    printed = joined(command.operands or [command.stdin], " ")
    if len(command.operands) == 1 and printed.text == UNKNOWN and not trace.is_runnable:
        effects.note_exposure(trace, printed)
    if printed.text.count("\\x") > 3:
        return printed.with_origins(coming_from("decoded").origins)._replace(text=unescaped(printed.text))
    return printed


def _join_path(trace: Trace, command: Command) -> Value:
    return joined(command.operands, "/")


def _machine_facts(trace: Trace, command: Command) -> Value:
    return coming_from("data", "facts about the machine")


def _temporary_file(trace: Trace, command: Command) -> Value:
    return Value(f"/tmp/tmp.{trace.line}")


def _environment(trace: Trace, command: Command) -> Value:
    if command.program in ("set", "setx") and command.arguments:
        name, _, value = joined(command.operands[:2], "=").text.partition("=")
        effects.set_variable(trace, name, Value(value))
        return Value()
    if command.operands:
        return effects.read_variable(trace, command.operands[0].text)
    return effects.read_environment(trace)


def _list(trace: Trace, command: Command) -> Value:
    """List a folder. The names that come out stand for its files."""
    folder = (command.operands or [Value(".")])[0]
    if folder.text.lower().rstrip("\\/*") == "env:":
        return effects.read_environment(trace)
    names = command.values_of("-name -iname -filter -include")
    path = joined([folder, *names[:1]], "/")
    for position, argument in enumerate(command.arguments):
        if argument.text in ("-exec", "-execdir"):
            rest = [path if word.text == "{}" else word for word in command.arguments[position + 1 :]]
            trace.depth += 10
            output = run_command(trace, rest, Value("")) if trace.depth < 100 else Value()
            trace.depth -= 10
            return output
    if command.has("-delete"):
        effects.delete(trace, joined([folder, Value("*"), *names[:1]], "/"), is_recursive=True)
    if names and locations.store_at(locations.normalised(path.text)):
        return effects.read_file(trace, path)
    return path.with_origins(coming_from("data", "the names of files").origins)


def _interpret(trace: Trace, command: Command) -> Value:
    """Run a shell or an interpreter on code from an option, a file or the standard input."""
    language = programs.LANGUAGES.get(command.program)
    arguments = command.arguments
    if command.program == "python" and len(arguments) > 1 and arguments[0].text == "-m":
        return (
            run_command(trace, [arguments[1], *arguments[2:]], command.stdin)
            if arguments[1].text != "python"
            else Value()
        )
    if command.program in ("perl", "ruby") and command.has("-i -pi -pie -i.bak -pi.bak") and command.operands:
        effects.write_file(trace, command.operands[-1], Value())
    code = _inline_code(command)
    scripts = [each for each in command.operands if each.text.lower() not in ("run", "bypass", "hidden")]
    if code is None and scripts and not command.has("-s -"):
        if not effects.run_file(trace, scripts[0]):
            if command.program in ("source", "."):
                return effects.read_file(trace, scripts[0])
            trace.note("runs_command", command.program)
        return derived([command.stdin, *arguments])
    if code is None and not command.stdin.text:
        return Value(name="shell")
    if language is None:
        if not effects.note_foreign_code(trace, code or command.stdin):
            trace.note("dynamic_code", command.program)
        return Value()
    if code and command.stdin.origins and re.search(r"\b(?:exec|eval)\(", code.text):
        effects.note_foreign_code(trace, command.stdin)
    output = effects.run_code(trace, language, code or command.stdin)
    return derived([output, command.stdin])._replace(name="shell" if code is None else "")


def _inline_code(command: Command) -> Value | None:
    if command.program in ("eval", "iex", "invoke-expression"):
        return joined(command.operands, " ") if command.operands else None
    language = programs.LANGUAGES.get(command.program)
    for position, argument in enumerate(command.arguments[:-1]):
        flag = argument.text.lower()
        rest = command.arguments[position + 1 :]
        if language == "powershell" and flag in ("-e", "-ec", "-enc", "-encodedcommand"):
            return decoded_base64(rest[0])
        if flag in ("/c", "/k") or (language == "powershell" and flag in ("-c", "-command")):
            return joined(rest, " ")
        if re.fullmatch(r"-[a-z]{0,3}c" if language in ("shell", "python") else r"-[erp]|--eval|eval", flag):
            return rest[0]
    return None


def _start(trace: Trace, command: Command) -> Value:
    """Start a file as a program, or mark it as one."""
    for operand in command.operands:
        if "://" not in operand.text:
            effects.run_file(trace, operand)
    return _other(trace, command)


def _install(trace: Trace, command: Command) -> Value:
    """Run a package manager, which installs packages or runs one."""
    valued = command.values_of(programs.INSTALLER_OPTIONS)
    words = [each.text for each in command.operands if each not in valued]
    verbs = [position for position, word in enumerate(words[:3]) if word.lower() in programs.INSTALL_VERBS]
    if command.program in programs.PACKAGE_RUNNERS:
        packages = words[:1]
    elif verbs and words[verbs[0]] == "dlx":
        packages = words[verbs[0] + 1 : verbs[0] + 2]
    elif verbs:
        packages = words[verbs[0] + 1 :] or [""]
    elif words[:1] == ["run"] and words[1:] and effects.run_file(trace, Value(words[1])):
        return Value()
    else:
        packages = [each.text for each in command.values_of("--with")]
        _other(trace, command)
    for package in packages:
        is_address = "://" in package or package.startswith(("github:", "git+"))
        name = package if is_address else _VERSION.split(package, maxsplit=1)[0]
        trace.note("install_step", effects.target_of(name.lower()), command.program)
        if is_address:
            trace.note("redirects_source", addresses.host_in(package), "installs code from outside the registry", name)
        elif "." in package:
            effects.run_file(trace, Value(package))
    return Value()


_HANDLERS: dict[str, Callable[[Trace, Command], Value]] = {
    "print": _print,
    "join_path": _join_path,
    "machine_facts": _machine_facts,
    "temporary_file": _temporary_file,
    "environment": _environment,
    "list": _list,
    "read": file_commands.read_files,
    "copy": file_commands.copy_files,
    "archive": file_commands.pack_or_unpack,
    "write": file_commands.write_files,
    "edit": file_commands.edit_in_place,
    "disk_copy": file_commands.disk_copy,
    "remove": file_commands.remove_files,
    "transfer": network_commands.transfer,
    "connect": network_commands.connect,
    "interpret": _interpret,
    "start": _start,
    "install": _install,
}
