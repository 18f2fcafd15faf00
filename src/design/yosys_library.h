/* Libraries for Yosys and ABC, which read only a plain part of Liberty and misread some of that. */
#pragma once

#include "design/cell_use.h"

/* Every cell with its area and ports, for `read_liberty -lib`. */
void yosys_write_ports(struct buf *out, const struct library *library);
/* The cells whose behaviour is known, for `read_liberty`. */
void yosys_write_models(struct buf *out, const struct library *library);
/* The gates and plain flip-flops that ordinary logic may use, for `dfflibmap` and `abc`. */
void yosys_write_mapping(struct buf *out, const struct cell_rules *rules);
