"""The reader of Python."""

import re
import unicodedata

import tree_sitter_python
from tree_sitter import Node

from skillpin.domain.review.powers.code.encodings import unescaped
from skillpin.domain.review.powers.code.objects import ObjectReader
from skillpin.domain.review.powers.code.reader import Function, Reader
from skillpin.domain.review.powers.code.values import UNKNOWN, Value, derived, joined

_PERCENT_FIELD = re.compile(r"%[sdr]")
_PARAMETER_NAME = re.compile(r"\w+")
# What `from MODULE import *` brings in that the catalogue knows.
_STARRED_NAMES = "system popen environ getenv run call check_output Popen get post put urlopen rmtree socket Path"


class PythonReader(ObjectReader):
    language = "python"
    grammar = tree_sitter_python.language

    on_integer = on_true = on_false = Reader.literal
    on_list = on_tuple = on_set = on_dictionary = on_expression_list = ObjectReader.members

    def text(self, node: Node | None) -> str:
        """Return a node's text. Python reads wide and mathematical letters in a name as plain ones."""
        written = super().text(node)
        return unicodedata.normalize("NFKC", written) if node and node.type == "identifier" else written

    def on_none(self, node: Node) -> Value:
        return Value("")

    def on_import_statement(self, node: Node) -> Value:
        for imported in node.children_by_field_name("name"):
            if imported.type == "aliased_import":
                self.globals[self.field_text(imported, "alias")] = self.named(self.field_text(imported, "name"))
        return Value()

    def on_import_from_statement(self, node: Node) -> Value:
        module = self.field_text(node, "module_name")
        for imported in node.children_by_field_name("name"):
            name = self.field_text(imported, "name") or self.text(imported)
            self.globals[self.field_text(imported, "alias") or name] = self.named(f"{module}.{name}")
        if any(child.type == "wildcard_import" for child in node.children):
            self.globals.update({name: self.named(f"{module}.{name}") for name in _STARRED_NAMES.split()})
        return Value()

    def on_string(self, node: Node) -> Value:
        is_raw = "r" in self.text(node.child(0)).lower()
        parts = []
        for child in node.named_children:
            if child.type == "interpolation":
                parts.append(self.field(child, "expression"))
            elif child.type == "string_content":
                parts.append(Value(self.text(child) if is_raw else unescaped(self.text(child))))
        return joined(parts)

    def on_concatenated_string(self, node: Node) -> Value:
        return joined(self.visit_all(node))

    def on_binary_operator(self, node: Node) -> Value:
        left = self.field(node, "left")
        right = self.field(node, "right")
        match self.field_text(node, "operator"):
            case "+":
                return self.added(left, right)
            case "/":
                return joined([left, right], "/")._replace(name="pathlib.Path")
            case "%":
                fillers = iter(right.items or [right])
                text = _PERCENT_FIELD.sub(lambda _: next(fillers, Value()).text, left.text)
                return joined([Value(text, derived([left, right]).origins)])
        return derived([left, right])

    def on_boolean_operator(self, node: Node) -> Value:
        return self.either(self.visit_all(node))

    def on_conditional_expression(self, node: Node) -> Value:
        # The condition stands between the two results.
        return self.either(self.visit_all(node)[::-2])

    def on_comparison_operator(self, node: Node) -> Value:
        self.visit_all(node)
        return Value()

    on_not_operator = on_comparison_operator

    def on_attribute(self, node: Node) -> Value:
        return self.member(self.field(node, "object"), self.field_text(node, "attribute"))

    def on_subscript(self, node: Node) -> Value:
        owner = self.field(node, "value")
        if self.field_text(node, "subscript") == "::-1" and UNKNOWN not in owner.text:
            return owner._replace(text=owner.text[::-1])
        self.move_to(node)
        return self.entry(owner, self.field(node, "subscript"))

    def on_keyword_argument(self, node: Node) -> Value:
        return self.field(node, "value")._replace(key=self.field_text(node, "name"))

    def on_call(self, node: Node) -> Value:
        callee = node.child_by_field_name("function")
        if callee and callee.type == "attribute":
            owner_node = callee.child_by_field_name("object")
            owner = self.visit(owner_node)
            method = self.field_text(callee, "attribute")
            return self.call_method(node, owner_node, owner, method, self._arguments(node))
        return self.call(node, self.visit(callee), self._arguments(node))

    def _arguments(self, call: Node) -> list[Value]:
        arguments = call.child_by_field_name("arguments")
        if arguments and arguments.type == "generator_expression":
            return [self.visit(arguments)]
        return self.visit_all(arguments)

    def on_assignment(self, node: Node) -> Value:
        value = self.field(node, "right")
        self.move_to(node)
        self.bind(node.child_by_field_name("left"), value)
        return value

    def on_augmented_assignment(self, node: Node) -> Value:
        value = self.added(self.field(node, "left"), self.field(node, "right"))
        self.bind(node.child_by_field_name("left"), value)
        return value

    def on_named_expression(self, node: Node) -> Value:
        value = self.field(node, "value")
        self.bind(node.child_by_field_name("name"), value)
        return value

    def on_as_pattern(self, node: Node) -> Value:
        value = self.visit(node.named_child(0))
        self.assign(self.field_text(node, "alias"), value)
        return value

    def bind(self, target: Node | None, value: Value) -> None:
        if target is None:
            return
        if target.type == "attribute":
            self.store(target.child_by_field_name("object"), self.field_text(target, "attribute"), value)
        elif target.type == "subscript":
            self.store(target.child_by_field_name("value"), self.field(target, "subscript").text, value)
        elif target.type == "identifier":
            self.assign(self.text(target), value)
        else:
            names = target.named_children
            values = value.items if len(value.items) == len(names) else [value._replace(items=())] * len(names)
            for name, each in zip(names, values, strict=True):
                self.assign(self.text(name), each)

    def on_for_statement(self, node: Node) -> Value:
        self._for_each(node, node)
        return self.field(node, "alternative")

    def on_list_comprehension(self, node: Node) -> Value:
        clauses = [child for child in node.named_children if child.type == "for_in_clause"]
        for clause in clauses[:-1]:
            self.bind(clause.child_by_field_name("left"), self.field(clause, "right")._replace(items=()))
        result = self._for_each(clauses[-1], node) if clauses else Value()
        for child in node.named_children:
            if child.type == "if_clause":
                self.visit(child)
        return derived([result])

    on_generator_expression = on_set_comprehension = on_dictionary_comprehension = on_list_comprehension

    def _for_each(self, clause: Node, owner_of_body: Node) -> Value:
        return self.loop(
            self.field(clause, "right"),
            lambda member: self.bind(clause.child_by_field_name("left"), member),
            lambda: self.field(owner_of_body, "body"),
        )

    def on_function_definition(self, node: Node) -> Value:
        parameters = node.child_by_field_name("parameters")
        body = node.child_by_field_name("body")
        if parameters and body:
            names = [_PARAMETER_NAME.search(self.text(parameter)) for parameter in parameters.named_children]
            defaults = {
                self.field_text(parameter, "name"): self.field(parameter, "value")
                for parameter in parameters.named_children
                if parameter.child_by_field_name("value")
            }
            own_names = tuple(name[0] for name in names if name and name[0] not in ("self", "cls"))
            self.define(self.field_text(node, "name"), Function(own_names, body, tuple(defaults.items())))
        return Value()

    def implicit_result(self, body: Node, value: Value) -> Value:
        return Value()
