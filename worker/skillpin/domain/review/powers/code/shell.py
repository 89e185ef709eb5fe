"""The reader of sh, Bash and their kin. The value of a command is what it prints."""

import re

import tree_sitter_bash
from tree_sitter import Node

from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.encodings import unescaped
from skillpin.domain.review.powers.code.programs import run_command
from skillpin.domain.review.powers.code.reader import Function, Reader
from skillpin.domain.review.powers.code.values import UNKNOWN, Value, collection, derived, joined, spread

_ESCAPED_IN_A_WORD = re.compile(r"\\(.)")
_ESCAPED_IN_QUOTES = re.compile(r'\\([$`"\\])')
_WINDOWS_PATH = re.compile(r"^[A-Za-z]:\\|%\\|^HK|\\\.\w")
_POSITIONAL_PARAMETERS = tuple("123456789")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_FORK_BOMB = re.compile(r"\{\s*(\S{1,20}?)\s*\|\s*\1\s*&")


class ShellReader(Reader):
    language = "shell"
    grammar = tree_sitter_bash.language

    on_number = on_variable_name = Reader.literal

    _input = Value("")
    """What the next command is given on its standard input."""

    def read(self) -> Value:
        # The grammar recovers from a broken pipeline or list in quadratic time, so that work is paid for beforehand.
        openings = self._source.count(b"|") + self._source.count(b"=(") + self._source.count(b"<<")
        self.trace.spend(openings * openings // 50)
        return super().read()

    def on_word(self, node: Node) -> Value:
        word = self.text(node)
        return Value(word if _WINDOWS_PATH.search(word) else _ESCAPED_IN_A_WORD.sub(r"\1", word))

    def on_raw_string(self, node: Node) -> Value:
        return Value(self.text(node)[1:-1], line=self.first_line_if_several(node))

    def on_ansi_c_string(self, node: Node) -> Value:
        return Value(unescaped(self.text(node)[2:-1]))

    def on_string(self, node: Node) -> Value:
        return self._expanded(node, node.start_byte + 1, node.end_byte - 1)

    def on_heredoc_body(self, node: Node) -> Value:
        return self._expanded(node, node.start_byte, node.end_byte)

    def _expanded(self, node: Node, start: int, end: int) -> Value:
        """Return quoted text with its variables and substitutions filled in."""
        parts = []
        for child in node.named_children:
            if not child.type.endswith("_content"):
                # The grammar counts spaces before an expansion as part of it.
                written = self.text(child)
                child_start = child.start_byte + len(written) - len(written.lstrip(" \t\n"))
                parts += [Value(self.text_between(start, child_start)), self.visit(child)]
                start = child.end_byte
        parts.append(Value(self.text_between(start, end)))
        parts = [part for part in parts if part.text]
        value = parts[0] if len(parts) == 1 else joined(parts)
        return value._replace(text=_ESCAPED_IN_QUOTES.sub(r"\1", value.text), line=self.first_line_if_several(node))

    def on_concatenation(self, node: Node) -> Value:
        return joined([self.visit(child) if child.is_named else self.literal(child) for child in node.children])

    def on_array(self, node: Node) -> Value:
        return collection(self.visit_all(node))

    def on_expansion(self, node: Node) -> Value:
        if not node.named_child_count:
            return Value()
        variable, *operands = node.named_children
        name = self.field_text(variable, "name") or self.text(variable)
        self.move_to(node)
        value = self.lookup(name) or effects.read_variable(self.trace, name)
        defaults = [self.visit(operand) for operand in operands]
        operator = self.field_text(node, "operator")
        if operator in (":-", "-", ":=") and not value.text.startswith(("~", "/", "http")):
            return joined(defaults).with_origins(value.origins) if defaults else value
        if operator == "#" and not operands:
            return Value()
        return value

    on_simple_expansion = on_expansion

    def on_command_substitution(self, node: Node) -> Value:
        outputs = self.visit_all(node)
        return outputs[0] if len(outputs) == 1 else derived(outputs)

    def on_process_substitution(self, node: Node) -> Value:
        return derived(self.visit_all(node))

    def on_variable_assignment(self, node: Node) -> Value:
        name = self.field_text(node, "name").partition("[")[0]
        value = self.field(node, "value") if node.child_by_field_name("value") else Value("")
        self.move_to(node)
        effects.set_variable(self.trace, name, value)
        is_local = node.parent is not None and self.text(node.parent.child(0)) == "local"
        outer_scope = self.scope
        if not is_local and name not in self.scope:
            self.scope = self.globals
        self.assign(name, value)
        self.scope = outer_scope
        return Value()

    def on_unset_command(self, node: Node) -> Value:
        self.move_to(node)
        for name in node.named_children:
            effects.set_variable(self.trace, self.text(name), Value(""))
        return Value()

    def on_declaration_command(self, node: Node) -> Value:
        if self.text_between(node.start_byte, min(node.end_byte, node.start_byte + 12)) in ("export -p", "declare -x"):
            self.move_to(node)
            return effects.read_environment(self.trace)
        self.visit_all(node)
        return Value()

    def on_for_statement(self, node: Node) -> Value:
        source = collection(spread(self.visit(value) for value in node.children_by_field_name("value")))
        name = self.field_text(node, "variable")
        return self.loop(source, lambda member: self.assign(name, member), lambda: self.field(node, "body"))

    def on_function_definition(self, node: Node) -> Value:
        body = node.child_by_field_name("body")
        if body:
            if _FORK_BOMB.match(self.text_between(body.start_byte, min(body.end_byte, body.start_byte + 60))):
                self.move_to(node)
                self.trace.note("wipe")
            self.define(self.field_text(node, "name"), Function(_POSITIONAL_PARAMETERS, body))
        return Value()

    def on_pipeline(self, node: Node) -> Value:
        output = self._input
        for stage in node.named_children:
            if stage.type != "comment":
                self._input = output
                output = self.visit(stage)
        self._input = Value("")
        return output

    def on_redirected_statement(self, node: Node) -> Value:
        return self._redirected(node, node.child_by_field_name("body"))

    def on_file_redirect(self, node: Node) -> Value:
        # Only `$(< FILE)` has a redirection without a command.
        return effects.read_file(self.trace, self.field(node, "destination"))

    def on_command(self, node: Node) -> Value:
        return self._redirected(node, node)

    def _redirected(self, node: Node, body: Node | None) -> Value:
        """Read a statement with its redirections: first what it is given, then itself, then where it writes."""
        redirects = [child for child in node.named_children if child.type in _REDIRECTS]
        # What follows `<<EOF` on its line belongs to the here-document's node.
        trailing = [child for each in redirects if each.type == "heredoc_redirect" for child in each.named_children]
        redirects += [child for child in trailing if child.type in _REDIRECTS]
        outputs = []
        for redirect in redirects:
            if self._is_output(redirect):
                outputs.append(redirect)
            else:
                self._input = self._input_from(redirect)
        output = self._run(node) if body is node else self.visit(body)
        self._input = Value("")
        for redirect in outputs:
            destination = self.field(redirect, "destination")
            self.move_to(redirect)
            effects.write_file(self.trace, destination, output)
        for follower in trailing:
            if not follower.type.startswith("heredoc") and follower.type not in _REDIRECTS:
                self._input = output
                output = self.visit(follower)
        return output

    def _is_output(self, redirect: Node) -> bool:
        if redirect.type != "file_redirect":
            return False
        return any(">" in child.type or child.is_error for child in redirect.children)

    def _input_from(self, redirect: Node) -> Value:
        if redirect.type == "heredoc_redirect":
            bodies = [child for child in redirect.named_children if child.type == "heredoc_body"]
            return self.visit(bodies[0]) if bodies else Value("")
        if redirect.type == "herestring_redirect":
            return joined(self.visit_all(redirect))
        source = self.field(redirect, "destination")
        self.move_to(redirect)
        return effects.read_file(self.trace, source)

    def _run(self, command: Node) -> Value:
        given = self._input
        self._input = Value("")
        for child in command.named_children:
            if child.type == "variable_assignment":
                self.visit(child)
        name = self.field(command, "name")
        arguments = spread(self.visit(argument) for argument in command.children_by_field_name("argument"))
        self.move_to(command)
        if name.text in self.functions:
            self._input = given
            return self.call_function(self.functions[name.text], [*arguments, collection(arguments)._replace(key="@")])
        if name.text in ("read", "mapfile"):
            for argument in arguments:
                self.assign(argument.text, Value(UNKNOWN, given.origins))
            return Value()
        # A variable may hold a whole command line.
        is_split = " " in name.text and not name.items
        words = [name._replace(text=word) for word in name.text.split()] if is_split else spread([name])
        return run_command(self.trace, [*words, *arguments], given)
