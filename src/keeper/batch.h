/* Runs a program in a sandbox to its end. With no input, a tool that reaches its prompt ends. */
#pragma once

#include "keeper/watch.h"
#include "report/report.h"
#include "sandbox/spec.h"

/* Its output goes to `transcript`, and to `parser` unless that is NULL. Gives what sandbox_end()
 * does, so by then the tree is gone. */
json_t *batch_run(const struct sandbox_spec *spec, struct watch *watch,
                  struct transcript *transcript, struct report_parser *parser, struct error *err);
