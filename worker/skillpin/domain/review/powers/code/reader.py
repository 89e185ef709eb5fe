"""What the readers of all languages share: parsing, walking a tree, variables and functions."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from typing import ClassVar, NamedTuple

from tree_sitter import Language, Node, Parser, Point

from skillpin.domain.review.powers.code.trace import Trace
from skillpin.domain.review.powers.code.values import UNKNOWN, Value, derived

_DEEPEST = 110
_DEEPEST_CALL = 5
_LONGEST_UNROLLED_LOOP = 16
_CHUNK_BYTES = 256


class Function(NamedTuple):
    parameters: tuple[str, ...]
    body: Node
    defaults: tuple[tuple[str, Value], ...] = ()


class Reader:
    """Walks one piece of source. The method `on_TYPE` gives the value of a node of that type."""

    language: ClassVar[str]
    grammar: ClassVar[Callable[[], object]]

    def __init__(self, trace: Trace, source: str, first_line: int) -> None:
        self.trace = trace
        self.globals = trace.variables.setdefault(self.language, {})
        self.scope = self.globals
        self.functions: dict[str, Function] = {}
        self.returned: list[Value] = []
        self._source = source.encode(errors="replace") + b"\n"
        self._first_line = first_line
        self._line_ends = [match.start() for match in re.finditer(b"\n", self._source[:-1])]
        self._uncalled: dict[Function, None] = {}
        self._results: dict[tuple[Function, tuple[Value, ...]], Value] = {}
        self._call_depth = 0
        self._is_unrolling = False

    def read(self) -> Value:
        root = self._parse()
        if root.has_error and self.trace.is_runnable and self._first_line:
            self.move_to(_first_error(root))
            self.trace.note_gap("its syntax is not understood")
        value = self.visit(root)
        while self._uncalled:
            # Callers mostly stand below what they call, and give it better arguments than none.
            function, _ = self._uncalled.popitem()
            self.read_body(function.body, dict.fromkeys(function.parameters, Value()) | dict(function.defaults))
        return value

    def _parse(self) -> Node:
        """Feed the parser in chunks and charge for each, since some input makes it read ahead again and again."""

        def chunk(offset: int, _: Point) -> bytes:
            if not self.trace.has_steps_to_parse:
                # The source ends here for the parser, and the steps that are left go to reading what it has.
                self.trace.note_gap("it is too long or too intricate")
                return b""
            self.trace.spend(2)
            return self._source[offset : offset + _CHUNK_BYTES]

        return Parser(_language(type(self).grammar)).parse(chunk).root_node

    def visit(self, node: Node | None) -> Value:
        if node is None:
            return Value()
        self.trace.spend(1)
        if self.trace.depth > _DEEPEST:
            self.move_to(node)
            self.trace.note_gap("it is nested too deeply")
            return Value()
        handler = getattr(self, f"on_{node.type}", None)
        while handler is None and node.named_child_count == 1:
            node = node.named_children[0]
            handler = getattr(self, f"on_{node.type}", None)
        self.trace.depth += 1
        value: Value = handler(node) if handler else derived(map(self.visit, node.named_children))
        self.trace.depth -= 1
        return value

    def visit_all(self, node: Node | None) -> list[Value]:
        if node is None:
            return []
        return [self.visit(child) for child in node.named_children if child.type != "comment"]

    def field(self, node: Node, name: str) -> Value:
        return self.visit(node.child_by_field_name(name))

    def text(self, node: Node | None) -> str:
        return self.text_between(node.start_byte, node.end_byte) if node else ""

    def text_between(self, start: int, end: int) -> str:
        self.trace.spend((end - start) // 64)
        return self._source[start:end].decode(errors="replace")

    def field_text(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def literal(self, node: Node) -> Value:
        return Value(self.text(node))

    def line_of(self, node: Node) -> int:
        if not self._first_line:
            return self.trace.line
        return self._first_line + bisect_left(self._line_ends, node.start_byte)

    def first_line_if_several(self, node: Node) -> int:
        """Return the line on which a literal starts if it spans several, or else 0."""
        spans_lines = bisect_left(self._line_ends, node.end_byte) > bisect_left(self._line_ends, node.start_byte)
        return self.line_of(node) if spans_lines and self._first_line else 0

    def move_to(self, node: Node) -> None:
        self.trace.line = self.line_of(node)

    def lookup(self, name: str) -> Value | None:
        return self.scope.get(name) or self.globals.get(name)

    def assign(self, name: str, value: Value) -> None:
        """Bind a variable. Either branch of a condition may run, so the variable keeps its earlier origins."""
        scope = self.globals if "." in name else self.scope
        earlier = scope.get(name)
        if earlier and value.text in ("", UNKNOWN) and not value.origins and not value.name:
            value = earlier._replace(text=earlier.text if value.text == "" else UNKNOWN, items=())
        elif earlier:
            kept = (origin for origin in earlier.origins if origin.kind not in ("open_file", "connection"))
            value = value.with_origins(kept)
        scope[name] = value._replace(key="")

    def add_origins(self, name: str, value: Value) -> None:
        """Record that `value` was put into the variable `name`."""
        scope = self.scope if name in self.scope else self.globals
        if name in scope:
            scope[name] = scope[name].with_origins(value.origins)

    def define(self, name: str, function: Function) -> None:
        """Remember a function. If nothing calls it, it is read at the end with unknown arguments."""
        self.functions[name] = function
        self._uncalled[function] = None

    def call_function(self, function: Function, arguments: Sequence[Value]) -> Value:
        """Read a function's body with its parameters bound, once for each distinct list of arguments."""
        call = (function, tuple(arguments))
        if call in self._results:
            return self._results[call]
        is_affordable = function in self._uncalled or self.trace.has_steps_to_spare
        if self._call_depth >= _DEEPEST_CALL or self.trace.depth > _DEEPEST // 2 or not is_affordable:
            return derived(arguments)
        self._results[call] = derived(arguments)
        self._uncalled.pop(function, None)
        self.trace.spend(len(function.parameters))
        scope = dict.fromkeys(function.parameters, Value()) | dict(function.defaults)
        scope.update(zip(function.parameters, (each for each in arguments if not each.key), strict=False))
        scope.update((each.key, each._replace(key="")) for each in arguments if each.key)
        known = len(self.trace.evidence)
        line = self.trace.line
        self._call_depth += 1
        self._results[call] = self.read_body(function.body, scope)
        self._call_depth -= 1
        self.trace.line = line
        if derived(arguments).origin("secret", "environment", "credential", "token", "download"):
            self.trace.repeat_flows_since(known)
        return self._results[call]

    def read_body(self, body: Node, scope: dict[str, Value]) -> Value:
        """Read a function's body in a scope of its own, and return what it returns."""
        outer_scope, outer_returned = self.scope, self.returned
        self.scope, self.returned = scope, []
        last = self.visit(body)
        returned = self.returned or [self.implicit_result(body, last)]
        self.scope, self.returned = outer_scope, outer_returned
        telling = [value for value in returned if value.text not in ("", UNKNOWN) or value.name] or returned
        return telling[0].with_origins(derived(returned).origins)

    def implicit_result(self, body: Node, value: Value) -> Value:
        """Return the result of a function without a return statement, given the value of its body."""
        return value

    def loop(self, source: Value, bind: Callable[[Value], None], body: Callable[[], Value]) -> Value:
        """Read a loop: once for each member of a short list of paths or addresses, and otherwise once."""
        members = [item for item in source.items if "/" in item.text or "." in item.text]
        if not members or self._is_unrolling or not self.trace.has_steps_to_spare:
            text = UNKNOWN if source.items else source.text
            bind(Value(text, source.origins))
            return body()
        self._is_unrolling = True
        results = []
        for member in members[:_LONGEST_UNROLLED_LOOP]:
            bind(member.with_origins(source.origins))
            results.append(body())
        self._is_unrolling = False
        return derived(results)


@cache
def _language(grammar: Callable[[], object]) -> Language:
    return Language(grammar())


def _first_error(node: Node) -> Node:
    while not node.is_error:
        faulty = next((child for child in node.children if child.has_error), None)
        if faulty is None:
            break
        node = faulty
    return node
