"""The reader of PowerShell, which ignores letter case."""

import re

import tree_sitter_powershell
from tree_sitter import Node

from skillpin.domain.review.powers.catalogue.calls import apply_call
from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.programs import run_command
from skillpin.domain.review.powers.code.reader import Function, Reader
from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import UNKNOWN, Value, collection, derived, joined

_VARIABLE = re.compile(r"\$\{?((?:\w++:)?\w++)\}?")
_AUTOMATIC = {"true": "true", "false": "false", "null": "", "home": "~", "profile": "~/PowerShell/profile.ps1"}
# The members of a file and of `$PROFILE` that are paths themselves.
_SAME_PATH = ("fullname", "currentuserallhosts", "currentusercurrenthost", "allusersallhosts", "alluserscurrenthost")
# Bare arguments that PowerShell accepts and the grammar does not: `--data=a`, `@file.json` and `$env:HOME\a`.
_BARE_ARGUMENT = re.compile(r"""(?<= )(?:--[\w-]++=|@[\w.~/\\]*[./]|\$[\w:]++[\\/])[^\s"'`|;(){},]*+(?=[\s|;)]|$)""")
_QUOTED = re.compile(r"""("[^"]*+"|'[^']*+'|#[^\n]*+)""")


class PowerShellReader(Reader):
    language = "powershell"
    grammar = tree_sitter_powershell.language

    on_command_name = on_command_parameter = on_integer_literal = on_simple_name = Reader.literal

    _input = Value("")
    """What the next command is given through the pipeline."""

    def __init__(self, trace: Trace, source: str, first_line: int) -> None:
        parts = _QUOTED.split(source)
        parts[::2] = [_BARE_ARGUMENT.sub(r'"\g<0>"', unquoted) for unquoted in parts[::2]]
        super().__init__(trace, "".join(parts), first_line)

    def on_variable(self, node: Node) -> Value:
        self.move_to(node)
        return self._variable(self.text(node).strip("$@{}"))

    def _variable(self, written: str) -> Value:
        name = _variable_name(written)
        if name.startswith("env:"):
            return self.lookup(name) or effects.read_variable(self.trace, name[4:].upper())
        if name in _AUTOMATIC:
            return Value(_AUTOMATIC[name])
        return self.lookup(name) or Value()

    def on_generic_token(self, node: Node) -> Value:
        return self._expanded(self.text(node))

    def on_string_literal(self, node: Node) -> Value:
        written = self.text(node).strip("@")
        if written.startswith("'"):
            return Value(written[1:-1])
        inner = [child for each in node.named_children for child in each.named_children]
        computed = [self.visit(child) for child in inner if child.type == "sub_expression"]
        self.move_to(node)
        return self._expanded(written[1:-1]).with_origins(derived(computed).origins)

    def _expanded(self, text: str) -> Value:
        # Splitting leaves the names of variables at the odd positions.
        pieces = enumerate(_VARIABLE.split(text))
        return joined([self._variable(piece) if position % 2 else Value(piece) for position, piece in pieces])

    def on_additive_expression(self, node: Node) -> Value:
        parts = self.visit_all(node) if node.named_child_count > 1 else [self._only_child(node)]
        return parts[0] if len(parts) == 1 else joined(parts)

    on_additive_argument_expression = on_additive_expression

    def on_array_literal_expression(self, node: Node) -> Value:
        return collection(self.visit_all(node)) if node.named_child_count > 1 else self._only_child(node)

    def _only_child(self, node: Node) -> Value:
        """Step through one of the grammar's many levels of precedence, which count as no nesting."""
        self.trace.depth -= 1
        value = self.visit(node.named_child(0)) if node.named_child_count else Value()
        self.trace.depth += 1
        return value

    def on_hash_literal_body(self, node: Node) -> Value:
        entries = [entry for entry in node.named_children if entry.type == "hash_entry"]
        return collection(
            [self.visit(each.named_children[-1])._replace(key=self.text(each.child(0)).lower()) for each in entries]
        )

    def on_type_literal(self, node: Node) -> Value:
        return Value(name=self.text(node).strip("[]").lower().removeprefix("system."))

    def on_member_access(self, node: Node) -> Value:
        owner = self.visit(node.named_child(0))
        member = self.text(node.named_children[-1]).lower()
        text = owner.text if member in _SAME_PATH else UNKNOWN
        return Value(text, owner.origins, f"{owner.name[:100]}::{member}")

    def on_invokation_expression(self, node: Node) -> Value:
        if node.named_child_count < 3:
            return derived(self.visit_all(node))
        owner_node, method, *_, listed = node.named_children
        owner = self.visit(owner_node)
        arguments = self.visit_all(listed.child_by_field_name("argument_expression_list"))
        self.move_to(node)
        return apply_call(self.trace, f"{owner.name}::{self.text(method).lower()}", owner, arguments)

    def on_assignment_expression(self, node: Node) -> Value:
        value = self.field(node, "value")
        target = self.text(node.child(0))
        self.move_to(node)
        variable = _VARIABLE.search(target)
        if variable and variable.end() == len(target):
            name = _variable_name(variable[1])
            self.assign(name, value)
            if name.startswith("env:"):
                effects.set_variable(self.trace, name[4:].upper(), value)
        elif variable:
            self.add_origins(_variable_name(variable[1]), value)
        else:
            effects.set_option(self.trace, target.rpartition(":")[2], value.text)
        return Value()

    def on_foreach_statement(self, node: Node) -> Value:
        if node.named_child_count < 3:
            return derived(self.visit_all(node))
        *_, variable, source, body = node.named_children
        name = _variable_name(self.text(variable).strip("$"))
        return self.loop(self.visit(source), lambda member: self.assign(name, member), lambda: self.visit(body))

    def on_function_statement(self, node: Node) -> Value:
        parts = {child.type: child for child in node.named_children}
        if "script_block" in parts:
            declared = _VARIABLE.findall(self.text(parts.get("function_parameter_declaration")))
            parameters = tuple(name.lower() for name in declared)
            self.define(self.text(parts.get("function_name")).lower(), Function(parameters, parts["script_block"]))
        return Value()

    def on_pipeline_chain(self, node: Node) -> Value:
        output = Value("")
        for stage in node.named_children:
            self._input = output
            output = self.visit(stage)
            self.scope["_"] = output
        self._input = Value("")
        return output

    def on_command(self, node: Node) -> Value:
        given = self._input
        name = self.field(node, "command_name")
        elements = node.child_by_field_name("command_elements")
        arguments: list[Value] = []
        destinations = []
        for element in elements.named_children if elements else ():
            if element.type == "argument_list" and arguments:
                # In a command's arguments, the grammar parts a method from what it is called with.
                given_to_method = self.visit_all(element.child_by_field_name("argument_expression_list"))
                self.move_to(element)
                arguments[-1] = apply_call(self.trace, arguments[-1].name, arguments[-1], given_to_method)
            elif element.type == "redirection":
                destinations += self.visit_all(element.named_children[-1])[-1:] if element.named_child_count else []
            elif element.type != "command_argument_sep":
                arguments += self._words(element)
        self.move_to(node)
        if name.text.lower() in self.functions:
            return self.call_function(self.functions[name.text.lower()], arguments)
        if name.text.lower() == "new-object":
            return self._new_object([argument for argument in arguments if not argument.text.startswith("-")])
        output = run_command(self.trace, [name, *arguments], given)
        for destination in destinations:
            effects.write_file(self.trace, destination, output)
        return output

    def _words(self, element: Node) -> list[Value]:
        """Return the words of one argument. `@parameters` passes a table's entries as named parameters."""
        value = self.visit(element)
        is_splat = self.text_between(element.start_byte, element.start_byte + 1) == "@"
        if is_splat and self.text_between(element.start_byte + 1, element.start_byte + 2).isalpha():
            return [word for item in value.items for word in (Value(f"-{item.key}"), item._replace(key=""))]
        return [value]

    def _new_object(self, arguments: list[Value]) -> Value:
        if not arguments:
            return Value()
        type_name = arguments[0].text.lower().removeprefix("system.")
        return apply_call(self.trace, f"{type_name}::new", Value(), arguments[1:])._replace(name=type_name)


def _variable_name(written: str) -> str:
    return written.lower().removeprefix("script:").removeprefix("global:")
