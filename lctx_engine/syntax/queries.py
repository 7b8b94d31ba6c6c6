"""For each language, what tree-sitter is asked for: definitions, prose, imports and aliases."""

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
(import_statement) @import
[(import_specifier name: (identifier) @original alias: (_) @alias)
 (export_specifier name: (identifier) @original alias: (identifier) @alias)]
(variable_declarator name: (object_pattern (pair_pattern key: (_) @original
 value: (identifier) @alias)) value: [(call_expression) (await_expression)])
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
(import_from_statement) @import
(aliased_import name: (dotted_name (identifier) @original .) alias: (_) @alias)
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
(use_declaration) @import
(use_as_clause path: [(identifier) @original (scoped_identifier name: (_) @original)]
 alias: (_) @alias)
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
# A declarator nests to any depth, so `_declared` finds the name in it.
_CPP = """
(function_definition declarator: (_) @declarator) @definition
[(class_specifier name: (_) @declarator body: (_))
 (struct_specifier name: (_) @declarator body: (_))
 (union_specifier name: (_) @name body: (_)) (enum_specifier name: (_) @name body: (_))
 (namespace_definition name: (namespace_identifier) @name) (alias_declaration name: (_) @name)
 (type_definition declarator: (type_identifier) @name)
 (preproc_def name: (_) @name) (preproc_function_def name: (_) @name)] @definition
[(comment) (string_content) (raw_string_content)] @prose
"""
_JAVA = """
[(class_declaration name: (_) @name) (interface_declaration name: (_) @name)
 (enum_declaration name: (_) @name) (record_declaration name: (_) @name)
 (annotation_type_declaration name: (_) @name) (method_declaration name: (_) @name)
 (constructor_declaration name: (_) @name) (compact_constructor_declaration name: (_) @name)
 (field_declaration declarator: (variable_declarator name: (_) @name))] @definition
[(line_comment) (block_comment) (string_fragment) (multiline_string_fragment)] @prose
"""
_CSHARP = """
[(class_declaration name: (_) @name) (struct_declaration name: (_) @name)
 (interface_declaration name: (_) @name) (enum_declaration name: (_) @name)
 (record_declaration name: (_) @name) (delegate_declaration name: (_) @name)
 (method_declaration name: (_) @name) (constructor_declaration name: (_) @name)
 (property_declaration name: (_) @name) (local_function_statement name: (_) @name)
 (field_declaration (variable_declaration (variable_declarator name: (_) @name)))] @definition
[(comment) (string_literal_content) (string_content) (verbatim_string_literal)
 (raw_string_content)] @prose
(using_directive name: (_) @alias (qualified_name name: (identifier) @original))
"""
_RUBY = """
[(method name: (_) @name) (singleton_method name: (_) @name)
 (class name: (_) @declarator) (module name: (_) @declarator)
 (assignment left: (constant) @name)] @definition
[(comment) (string_content) (heredoc_content)] @prose
(alias name: (identifier) @alias alias: (identifier) @original)
"""
# By language: the wheel, its function that returns the grammar, and our query.
GRAMMARS = {
    "python": ("tree_sitter_python", "language", _PYTHON),
    "rust": ("tree_sitter_rust", "language", _RUST),
    "javascript": ("tree_sitter_javascript", "language", _JAVASCRIPT),
    "typescript": ("tree_sitter_typescript", "language_typescript", _TYPESCRIPT),
    "tsx": ("tree_sitter_typescript", "language_tsx", _TYPESCRIPT),
    "go": ("tree_sitter_go", "language", _GO),
    "c": ("tree_sitter_c", "language", _C),
    "cpp": ("tree_sitter_cpp", "language", _CPP),
    "java": ("tree_sitter_java", "language", _JAVA),
    "csharp": ("tree_sitter_c_sharp", "language", _CSHARP),
    "ruby": ("tree_sitter_ruby", "language", _RUBY),
}
