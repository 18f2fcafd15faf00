/* Parses the expressions of gate-level Verilog into the terms of a module. */
#pragma once

#include "design/verilog_lexer.h"

/* What is known while one module is parsed. */
struct module_parser {
    struct lexer *lexer;
    struct verilog_module *module;
    struct name_table wires, instances;
};

/* Reads a name, and gives its entry in `table`, or NULL after failing with `what` was expected. */
struct name_entry *parse_name(struct lexer *lexer, struct name_table *table, const char *what);
/* Reads a name, and gives its wire, which is made if it is new. A failure gives -1. */
int parse_wire(struct module_parser *parser);
/* Reads [left:right] or [bit], if it is there. */
bool parse_select(struct lexer *lexer, struct verilog_term *term);
bool parse_expression(struct module_parser *parser, struct verilog_expression *expression);
/* At the end of a module, when all is declared: gives each term its range. */
bool resolve_terms(struct module_parser *parser);
