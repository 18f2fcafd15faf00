/* A design and its timing, as the timer's adapter writes them down. Each line is a keyword and its
 * words. Gates, nets and scopes have any names; a pin is a gate and a pin's name, which is "-" for
 * a port. Values are in seconds, farads and ohms.
 *
 *   forbid CELL | for_hold CELL             what may not be used, or only to mend hold
 *   gate NAME CELL SCOPE [PIN NET]...       gates and ports are numbered in this order
 *   port NAME input|output|inout SCOPE [NET]
 *   restrict GATE|* size_only|cell_fixed|untouchable
 *   freeze NET|*                            no pin may join or leave it
 *   limit NET|* max_capacitance|max_transition|max_fanout VALUE
 *
 * The rest is by mode. Each line holds at one CORNER, a number, or at all with *.
 *
 *   mode                                    the lines after it belong to a new one
 *   clock CORNER NET [SLEW]                 a clock's source, with its slew if it is ideal
 *   constant CORNER NET 0|1
 *   derate CORNER EARLY LATE
 *   sample CORNER NET LOAD                  the whole load of an ordinary net
 *   load CORNER NET LOAD                    the same of a port's net
 *   wired CORNER NET LOAD                   the same of a net whose wire is known
 *   wire CORNER GATE PIN DELAY              from the driver to the pin
 *   cut CORNER GATE PIN                     no timed path passes it
 *   drive CORNER PORT RISE_SLEW FALL_SLEW RESISTANCE [CELL PIN]
 *   start CORNER GATE PIN max|min rise|fall CLASS ARRIVAL
 *   end CORNER GATE PIN max|min rise|fall CLASS ARRIVAL [SLACK]
 *
 * A class is the paths that the constraints treat alike: a clock edge, a slash, and a name for the
 * exceptions that their start points match. An end without a slack has paths that are not timed. */
#pragma once

#include "optimize/models.h"
#include "optimize/timing.h"

struct problem {
    struct models models;
    struct graph graph;
    struct timing timing;
    /* The most by which the optimizer's timer and the real one differ on an endpoint, in ns. */
    float mismatch;
};

/* Reads a file, and calibrates the timing so that each endpoint has the slack that it gives. There
 * is one library for each corner. Free the problem even after a failure. */
bool problem_read(struct problem *problem, const char *path, const struct library *libraries,
                  int corner_count, struct error *err);
void problem_free(struct problem *problem);
