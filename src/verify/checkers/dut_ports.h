/* A top module's ports and parameters, as each of three readers lists them. */
#pragma once

#include "base/json.h"

/* Each adds [{name, direction, width, type}] to `ports`, and each parameter's value as Verilog text
 * to `parameters`. A port that is no vector of bits gets a width of 0. */

/* `rtlil` holds the one module. */
void dut_ports_of_rtlil(const char *rtlil, json_t *ports, json_t *parameters);

/* slang's netlist has lost the order, signs and parameters, so they come from its syntax tree. This
 * filter leaves what is needed of that. */
#define DUT_PORTS_SLANG_FILTER "LC_ALL=C grep -aE '^ {12}\"(name|kind|type|value|isLocal)\"'"
void dut_ports_of_slang(const char *rtlil, const char *filtered, json_t *ports, json_t *parameters);

/* The listing is XML or JSON. */
void dut_ports_of_verilator(const char *listing, json_t *ports, json_t *parameters);
