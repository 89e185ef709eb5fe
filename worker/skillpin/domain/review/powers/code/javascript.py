"""The readers of JavaScript and TypeScript."""

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Node

from skillpin.domain.review.powers.code.encodings import unescaped
from skillpin.domain.review.powers.code.objects import ObjectReader
from skillpin.domain.review.powers.code.reader import Function, Reader
from skillpin.domain.review.powers.code.values import Value, derived, joined

_FUNCTIONS = ("arrow_function", "function_expression")


class JavaScriptReader(ObjectReader):
    language = "javascript"
    grammar = tree_sitter_javascript.language

    on_number = on_true = on_false = on_property_identifier = on_string_fragment = Reader.literal
    on_array = on_object = ObjectReader.members
    on_this = on_import = ObjectReader.on_identifier

    def on_import_statement(self, node: Node) -> Value:
        module = self.call(node, self.named("import"), [self.field(node, "source")])
        clauses = [child for child in node.named_children if child.type == "import_clause"]
        for imported in (child for clause in clauses for child in clause.named_children):
            if imported.type == "named_imports":
                for specifier in imported.named_children:
                    name = self.field_text(specifier, "name")
                    self.globals[self.field_text(specifier, "alias") or name] = self.member(module, name)
            else:
                self.globals[self.text(imported).rpartition(" ")[2]] = module
        return Value()

    def on_string(self, node: Node) -> Value:
        return joined(self.visit_all(node))

    on_template_string = on_string

    def on_escape_sequence(self, node: Node) -> Value:
        return Value(unescaped(self.text(node)))

    def on_shorthand_property_identifier(self, node: Node) -> Value:
        return self.on_identifier(node)._replace(key=self.text(node))

    def on_field_definition(self, node: Node) -> Value:
        name = self.field_text(node, "property") or self.field_text(node, "name")
        self.assign(f"this.{name}", self.field(node, "value"))
        return Value()

    on_public_field_definition = on_field_definition

    def on_as_expression(self, node: Node) -> Value:
        return self.visit(node.named_child(0))

    on_satisfies_expression = on_as_expression

    def on_binary_expression(self, node: Node) -> Value:
        left = self.field(node, "left")
        right = self.field(node, "right")
        operator = self.field_text(node, "operator")
        if operator == "+":
            return joined([left, right])
        if operator in ("||", "??", "&&"):
            return self.either([left, right])
        return Value()

    def on_ternary_expression(self, node: Node) -> Value:
        return self.either(self.visit_all(node)[:0:-1])

    def on_member_expression(self, node: Node) -> Value:
        owner = self.field(node, "object")
        self.move_to(node)
        return self.member(owner, self.field_text(node, "property"))

    def on_subscript_expression(self, node: Node) -> Value:
        owner = self.field(node, "object")
        self.move_to(node)
        return self.entry(owner, self.field(node, "index"))

    def on_call_expression(self, node: Node) -> Value:
        callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        if callee and callee.type == "member_expression":
            owner_node = callee.child_by_field_name("object")
            owner = self.visit(owner_node)
            method = self.field_text(callee, "property")
            result = self.call_method(node, owner_node, owner, method, self._arguments(node))
        else:
            owner = Value()
            result = self.call(node, self.visit(callee), self._arguments(node))
        return self._pass_to_callbacks(node, owner, result)

    on_new_expression = on_call_expression

    def _arguments(self, call: Node) -> list[Value]:
        arguments = call.child_by_field_name("arguments")
        if arguments is None:
            return []
        if arguments.type == "template_string":
            return [self.visit(arguments)]
        return [self.visit(child) for child in arguments.named_children if child.type not in (*_FUNCTIONS, "comment")]

    def _pass_to_callbacks(self, call: Node, owner: Value, result: Value) -> Value:
        """Read the functions that a call is given. They receive its result, or the members of its list."""
        arguments = call.child_by_field_name("arguments")
        for child in arguments.named_children if arguments else ():
            if child.type in _FUNCTIONS:
                source = owner if owner.items else derived([result])
                result = result.with_origins(self._read_callback(child, source).origins)
            elif child.type == "identifier" and self.text(child) == "eval":
                self.call(child, self.named("eval"), [result])
        return result

    def _read_callback(self, node: Node, source: Value) -> Value:
        """Read a function in the scope around it, whose variables it sees and may change."""

        def bind(member: Value) -> None:
            self.scope.update(dict.fromkeys(self._parameters(node), member))

        body = node.child_by_field_name("body")
        if body is None:
            return Value()
        return self.loop(source, bind, lambda: self.read_body(body, self.scope))

    def on_arrow_function(self, node: Node) -> Value:
        return self._read_callback(node, Value())

    on_function_expression = on_arrow_function

    def on_function_declaration(self, node: Node) -> Value:
        self._define(self.field_text(node, "name"), node)
        return Value()

    on_method_definition = on_function_declaration

    def _define(self, name: str, node: Node) -> None:
        body = node.child_by_field_name("body")
        if body:
            self.define(name, Function(self._parameters(node), body))

    def _parameters(self, function: Node) -> tuple[str, ...]:
        listed = function.child_by_field_name("parameters")
        if listed is None:
            return (self.field_text(function, "parameter"),)
        return tuple(
            self.field_text(each, "pattern") or self.field_text(each, "left") or self.text(each)
            for each in listed.named_children
        )

    def implicit_result(self, body: Node, value: Value) -> Value:
        return Value() if body.type == "statement_block" else value

    def on_variable_declarator(self, node: Node) -> Value:
        value = node.child_by_field_name("value")
        if value and value.type in _FUNCTIONS:
            self._define(self.field_text(node, "name"), value)
        else:
            self.bind(node.child_by_field_name("name"), self.visit(value))
        return Value()

    def on_assignment_expression(self, node: Node) -> Value:
        value = self.field(node, "right")
        self.move_to(node)
        self.bind(node.child_by_field_name("left"), value)
        return value

    def on_augmented_assignment_expression(self, node: Node) -> Value:
        value = joined([self.field(node, "left"), self.field(node, "right")])
        self.bind(node.child_by_field_name("left"), value)
        return value

    def on_for_in_statement(self, node: Node) -> Value:
        return self.loop(
            self.field(node, "right"),
            lambda member: self.bind(node.child_by_field_name("left"), member),
            lambda: self.field(node, "body"),
        )

    def bind(self, target: Node | None, value: Value) -> None:
        if target is None:
            return
        if target.type == "member_expression":
            self.store(target.child_by_field_name("object"), self.field_text(target, "property"), value)
        elif target.type == "subscript_expression":
            self.store(target.child_by_field_name("object"), self.field(target, "index").text, value)
        elif target.type == "object_pattern":
            for part in target.named_children:
                key = self.field_text(part, "key") or self.field_text(part, "left") or self.text(part)
                self.assign(self.field_text(part, "value") or key, self.member(value, key))
        elif target.type == "array_pattern":
            for part in target.named_children:
                self.assign(self.text(part), derived([value]))
        else:
            self.assign(self.text(target), value)


class TypeScriptReader(JavaScriptReader):
    grammar = tree_sitter_typescript.language_typescript


class TsxReader(JavaScriptReader):
    grammar = tree_sitter_typescript.language_tsx
