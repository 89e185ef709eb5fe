"""What the readers of Python and JavaScript share: names, attributes, calls and assignments."""
# ruff: noqa: SIM905

from abc import ABC, abstractmethod
from collections.abc import Sequence

from tree_sitter import Node

from skillpin.domain.review.powers.catalogue import settings
from skillpin.domain.review.powers.catalogue.calls import apply_call
from skillpin.domain.review.powers.code import effects
from skillpin.domain.review.powers.code.reader import Reader
from skillpin.domain.review.powers.code.values import UNKNOWN, Value, collection, coming_from, derived, is_known, joined

_ENVIRONMENTS = frozenset({"os.environ", "os.environb", "process.env", "Bun.env", "Deno.env"})
_GLOBAL_OBJECTS = frozenset({"builtins", "__builtins__", "globalThis", "global", "window"})
_METHODS_THAT_STORE = frozenset("append extend insert update add push set setdefault write connect attach".split())
_METHODS_THAT_STORE |= {"set_content", "add_attachment", "writestr", "unshift", "open"}
_OWN_PATHS = {"__file__": Value("scripts/script"), "__dirname": Value("scripts")}
_LONGEST_NAME = 120


class ObjectReader(Reader, ABC):
    """Reads a language in which modules and objects are reached through dotted names."""

    @abstractmethod
    def bind(self, target: Node | None, value: Value) -> None:
        """Assign `value` to the variables of a pattern."""

    def on_identifier(self, node: Node) -> Value:
        name = self.text(node)
        return self.lookup(name) or _OWN_PATHS.get(name) or Value(name=name)

    def on_return_statement(self, node: Node) -> Value:
        self.returned += self.visit_all(node)
        return Value()

    def on_pair(self, node: Node) -> Value:
        key_node = node.child_by_field_name("key")
        key = self.visit(key_node)
        label = key.text if is_known(key.text) else "?"
        value = self.field(node, "value")
        # An option counts however deep it lies in a mapping, and wherever the mapping goes.
        if settings.is_unmistakable_option(label):
            self.move_to(node)
            effects.set_option(self.trace, label, value.name or value.text)
        return value.with_origins(key.origins)._replace(key=label or "?")

    def members(self, node: Node) -> Value:
        return collection(self.visit_all(node))

    def either(self, values: Sequence[Value]) -> Value:
        """Return the value of a choice between `values`: the last whose text says something."""
        telling = [value for value in values if value.text not in ("", UNKNOWN)] or [Value(), *values[:1]]
        return telling[-1].with_origins(derived(values).origins)

    def named(self, name: str) -> Value:
        """Return the module or object that has this dotted name."""
        if name in _ENVIRONMENTS:
            return coming_from("environment")._replace(name=name)
        return Value(name=name[-_LONGEST_NAME:])

    def member(self, owner: Value, member: str) -> Value:
        """Return an attribute of `owner`, or its entry under a key."""
        for item in owner.items:
            if item.key == member:
                return item._replace(key="")
        if owner.name in _ENVIRONMENTS:
            return effects.read_variable(self.trace, member)
        if owner.name in _GLOBAL_OBJECTS:
            return self.named(member)
        stored = self.globals.get(f"{owner.name}.{member}")
        if not stored and owner.name in ("self", "cls"):
            # A class's own attributes are read as global variables.
            stored = self.globals.get(member)
        if stored:
            return stored
        value = self.named(f"{owner.name}.{member}").with_origins(owner.origins)
        if member == "parent" and owner.text != UNKNOWN:
            return value._replace(text=f"{owner.text}/..")
        return value

    def entry(self, owner: Value, key: Value) -> Value:
        """Return the value of `owner[key]`."""
        if key.text.isdecimal() and len(key.text) < 3 and int(key.text) < len(owner.items):
            return owner.items[int(key.text)]
        if is_known(key.text):
            return self.member(owner, key.text)
        if owner.name in _ENVIRONMENTS:
            return coming_from("credential", "environment variables")
        return derived([owner])

    def store(self, owner_node: Node | None, member: str, value: Value) -> None:
        """Assign to an attribute or an entry of an object."""
        owner = self.visit(owner_node)
        if owner.name in _ENVIRONMENTS:
            effects.set_variable(self.trace, member, value)
            return
        effects.set_option(self.trace, member, value.name or value.text)
        if owner.name in ("self", "this"):
            self.assign(f"{owner.name}.{member}", value)
        else:
            self.add_origins(self.text(owner_node), value)

    def added(self, left: Value, right: Value) -> Value:
        if left.items:
            return collection([*left.items, *(right.items or [right])])
        return joined([left, right])

    def call(self, node: Node, callee: Value, arguments: list[Value]) -> Value:
        """Return the result of calling something that is no method."""
        self.move_to(node)
        if callee.name in self.functions:
            return self.call_function(self.functions[callee.name], arguments)
        if callee.name in ("require", "import", "__import__", "importlib.import_module") and arguments:
            return self._imported(arguments[0])
        if callee.name == "getattr" and len(arguments) > 1:
            return self.entry(arguments[0], arguments[1])
        return apply_call(self.trace, callee.name, derived([callee]), arguments)

    def call_method(self, node: Node, owner_node: Node | None, owner: Value, method: str, given: list[Value]) -> Value:
        """Return the result of calling a method of `owner`, which keeps what a method such as `append` is given."""
        self.move_to(node)
        if owner.name in ("self", "this") and method in self.functions:
            return self.call_function(self.functions[method], given)
        if owner.name in _GLOBAL_OBJECTS:
            return self.call(node, self.named(method), given)
        if method == "import_module" and owner.name == "importlib":
            return self.call(node, self.named("__import__"), given)
        result = apply_call(self.trace, f"{owner.name}.{method}", owner, given)
        if method in _METHODS_THAT_STORE and owner_node and owner_node.end_byte - owner_node.start_byte < _LONGEST_NAME:
            self.add_origins(self.text(owner_node).removesuffix(".searchParams").removesuffix(".headers"), result)
        return result

    def _imported(self, module: Value) -> Value:
        if "://" in module.text:
            effects.run_code(self.trace, self.language, effects.request(self.trace, module))
        elif module.text.startswith(("/", "~", "${")) and not effects.run_file(self.trace, module):
            self.trace.note("dynamic_code", effects.target_of(module.text))
        return self.named(module.text.removeprefix("node:").replace("/promises", ""))
