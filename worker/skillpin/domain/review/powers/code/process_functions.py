"""What library functions that run programs or code do."""

from skillpin.domain.review.powers import addresses
from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.call import Call
from skillpin.domain.review.powers.code.file_functions import write_to_owner
from skillpin.domain.review.powers.code.programs import run_command
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import (
    Value,
    coming_from,
    derived,
    is_known,
    joined,
    spread,
)


def run_pip(trace: Trace, call: Call) -> Value:
    return run_command(trace, [Value("pip"), *spread(call.positional)], Value(""))


def attach_to_connection(trace: Trace, call: Call) -> Value:
    """Join a process's input or output to a connection, which hands the process to the other end."""
    connection = derived([call.owner, *call.arguments]).origin("connection")
    is_process = call.name == "os.dup2" or any("child_process" in each.name for each in (call.owner, *call.arguments))
    if connection and is_process:
        trace.note("remote_shell", addresses.host_in(connection.detail))
        return Value()
    return write_to_owner(trace, Call(call.name, call.argument(0), [call.owner]))


def run_process(trace: Trace, call: Call) -> Value:
    """Start a program, given as a command line or as a list of words."""
    given = call.positional or call.options(["args"])
    words = [word for word in spread(given) if not word.key] or list(call.argument(0).items)
    stdin = [*call.options(["input", "stdin"]), Value("")][0]
    if stdin.origin("connection"):
        trace.note("remote_shell")
    if not words:
        return Value()
    first_word = words[0].text.split(maxsplit=1)[:1]
    if first_word and is_known(first_word[0]):
        trace.note("runs_command", first_word[0].rpartition("/")[2][:100].lower())
    if len(words) == 1 and not given[0].items:
        output = effects.run_code(trace, "shell", words[0])
    else:
        program = Value("python") if words[0].name == "sys.executable" else words[0]
        output = run_command(trace, [program, *words[1:]], stdin)
    return derived([output, coming_from("data", "a command's output")])


def evaluate_python(trace: Trace, call: Call) -> Value:
    return effects.run_code(trace, "python", call.argument(0))


def evaluate_javascript(trace: Trace, call: Call) -> Value:
    code = call.argument(len(call.arguments) - 1) if call.name == "Function" and call.arguments else call.argument(0)
    return effects.run_code(trace, "javascript", code)


def evaluate(trace: Trace, call: Call) -> Value:
    """Run text as code in the language of the caller."""
    return effects.run_code(trace, trace.language, call.argument(0))


def load_code(trace: Trace, call: Call) -> Value:
    """Run a file, or load a library or a module from one."""
    if not any(effects.run_file(trace, argument) for argument in call.positional):
        trace.note("dynamic_code", call.name)
    return Value()


def deserialise(trace: Trace, call: Call) -> Value:
    """Load a format that can run code, such as a pickle."""
    is_safe = any("Safe" in each.name or each.key == "weights_only" for each in call.arguments)
    content = derived([call.argument(0), trace.files.get(call.argument(0).text.rpartition("/")[2], Value())])
    if not is_safe and not effects.note_foreign_code(trace, content):
        trace.note("dynamic_code", call.name)
    return content


def change_registry(trace: Trace, call: Call) -> Value:
    key = joined([call.owner, *call.arguments], " ")
    return run_command(trace, [Value("reg"), Value("add"), key], Value("")).with_origins(key.origins)
