"""Parses code with tree-sitter and picks out its definitions, comments and strings."""

import time
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser, Query

# Past any of these a file is read by its indentation instead.
LONGEST_FILE = 2 << 20
LONGEST_AVERAGE_LINE = 300  # minified
PATIENCE_SECONDS = 2.0  # error recovery can be slow
MOST_BROKEN = 300_000  # nodes in a tree with errors, which is slow to query

_SCRIPT = """
[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)
 (class_declaration name: (_) @name) (method_definition name: (_) @name)
 (function_expression name: (_) @name)] @definition
(variable_declarator name: (identifier) @name
 value: [(arrow_function) (function_expression) (class)]) @definition
(program (_ (variable_declarator name: (identifier) @name) @definition))
(export_statement (_ (variable_declarator name: (identifier) @name) @definition))
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @definition
(assignment_expression left: [(identifier) @name (member_expression property: (_) @name)]
 right: [(arrow_function) (function_expression)]) @definition
[(comment) (string_fragment)] @prose
"""
_JAVASCRIPT = f"""{_SCRIPT}
(field_definition property: (_) @name value: (arrow_function)) @definition
"""
_TYPESCRIPT = f"""{_SCRIPT}
[(abstract_class_declaration name: (_) @name) (interface_declaration name: (_) @name)
 (enum_declaration name: (_) @name) (type_alias_declaration name: (_) @name)
 (internal_module name: (_) @name) (function_signature name: (_) @name)
 (abstract_method_signature name: (_) @name)
 (public_field_definition name: (_) @name value: (arrow_function))] @definition
"""
_PYTHON = """
[(function_definition name: (_) @name) (class_definition name: (_) @name)] @definition
(module (expression_statement (assignment left: (identifier) @name) @definition))
[(comment) (string_content)] @prose
"""
_RUST = """
[(function_item name: (_) @name) (function_signature_item name: (_) @name)
 (struct_item name: (_) @name) (enum_item name: (_) @name) (union_item name: (_) @name)
 (trait_item name: (_) @name) (type_item name: (_) @name) (const_item name: (_) @name)
 (static_item name: (_) @name) (macro_definition name: (_) @name)
 (mod_item name: (_) @name body: (_))] @definition
(impl_item type: [(type_identifier) @name (generic_type type: (type_identifier) @name)
 (scoped_type_identifier name: (_) @name)]) @definition
[(line_comment) (block_comment) (string_content)] @prose
"""
_GO = """
[(function_declaration name: (_) @name) (method_declaration name: (_) @name)
 (type_spec name: (_) @name) (type_alias name: (_) @name)] @definition
(source_file (_ [(const_spec name: (identifier) @name) (var_spec name: (_) @name)] @definition))
(source_file (_ (var_spec_list (var_spec name: (_) @name) @definition)))
[(comment) (interpreted_string_literal) (raw_string_literal)] @prose
"""
_C_FUNCTION = "(function_declarator declarator: (identifier) @name)"
_C = f"""
(function_definition declarator: [{_C_FUNCTION} (pointer_declarator declarator:
 [{_C_FUNCTION} (pointer_declarator declarator: {_C_FUNCTION})])]) @definition
[(struct_specifier name: (_) @name body: (_)) (union_specifier name: (_) @name body: (_))
 (enum_specifier name: (_) @name body: (_)) (type_definition declarator: (type_identifier) @name)
 (preproc_def name: (_) @name) (preproc_function_def name: (_) @name)] @definition
[(comment) (string_content)] @prose
"""
# By language: the wheel, its function that returns the grammar, and our query.
_GRAMMARS = {
    "python": ("tree_sitter_python", "language", _PYTHON),
    "rust": ("tree_sitter_rust", "language", _RUST),
    "javascript": ("tree_sitter_javascript", "language", _JAVASCRIPT),
    "typescript": ("tree_sitter_typescript", "language_typescript", _TYPESCRIPT),
    "tsx": ("tree_sitter_typescript", "language_tsx", _TYPESCRIPT),
    "go": ("tree_sitter_go", "language", _GO),
    "c": ("tree_sitter_c", "language", _C),
}


class ParsedDefinition(NamedTuple):
    """Offsets are in bytes."""

    start: int
    end: int
    name_start: int
    name: bytes
    receiver: bytes = b""  # Go writes a method's type beside it, not around it


class Parse(NamedTuple):
    definitions: list[ParsedDefinition]  # only those that parsed cleanly
    prose: list[tuple[int, int]]  # comments and the text of strings
    is_clean: bool


def parse(text: bytes, language: str) -> Parse:
    """An empty, unclean result stands for text that could not be parsed."""
    unparsed = Parse([], [], is_clean=False)
    too_long = min(LONGEST_FILE, LONGEST_AVERAGE_LINE * (text.count(b"\n") + 10))
    if language not in _GRAMMARS or len(text) > too_long:
        return unparsed
    from tree_sitter import QueryCursor

    parser, query = _tools(language)
    deadline = time.process_time() + PATIENCE_SECONDS

    def read(offset: int, _point: object) -> bytes:
        return text[offset : offset + 4096] if time.process_time() < deadline else b""

    root = parser.parse(read).root_node
    if time.process_time() >= deadline or (root.has_error and root.descendant_count > MOST_BROKEN):
        return unparsed
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(100)
    definitions, prose = [], []
    for _, captured in cursor.matches(root):
        if "prose" in captured:
            prose.append(captured["prose"][0].byte_range)
            continue
        node, (start, end) = captured["definition"][0], captured["name"][0].byte_range
        if not node.has_error:
            found = ParsedDefinition(
                *node.byte_range, start, text[start:end], _receiver(node, text)
            )
            definitions.append(found)
    return Parse(definitions, prose, not root.has_error)


def _receiver(node: "Node", text: bytes) -> bytes:
    receiver = node.child_by_field_name("receiver")
    if receiver is None:
        return b""
    written = text[receiver.start_byte + 1 : receiver.end_byte - 1].partition(b"[")[0]
    return b"".join(written.replace(b"*", b" ").split()[-1:])


@cache
def _tools(language: str) -> "tuple[Parser, Query]":
    """Loaded on first use, so that a server that only searches never pays for it."""
    import tree_sitter

    wheel, function, query = _GRAMMARS[language]
    grammar = tree_sitter.Language(getattr(import_module(wheel), function)())
    return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, query)
