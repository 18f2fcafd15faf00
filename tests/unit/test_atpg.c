/* The solver and the patterns, each against trying every input. */
#include "atpg/atpg.h"
#include "atpg/fault_search.h"

#include <setjmp.h>

#include <cmocka.h>

#define INPUTS 7
#define GATES 24
#define MAX_NETS (2 + INPUTS + 2 * GATES)
#define VARIABLES 10
#define CLAUSES 44
#define NO_FAULT (-2)

static unsigned seed = 1;

static int below(int bound)
{
    return rand_r(&seed) % bound;
}

static bool satisfies(int clauses[CLAUSES][3], unsigned row)
{
    for (int i = 0; i < CLAUSES; i++) {
        bool holds = false;
        for (int k = 0; k < 3; k++)
            holds |= (int)(row >> (clauses[i][k] / 2 - 1) & 1) != clauses[i][k] % 2;
        if (!holds)
            return false;
    }
    return true;
}

static void the_solver_agrees_with_every_row(UNUSED void **state)
{
    struct sat *sat = sat_new();
    int answers[2] = {0};
    for (int round = 0; round < 300; round++) {
        int clauses[CLAUSES][3];
        sat_clear(sat);
        for (int i = 0; i < VARIABLES; i++)
            sat_add_variable(sat);
        for (int i = 0; i < CLAUSES; i++) {
            int copy[3];
            for (int k = 0; k < 3; k++)
                copy[k] = clauses[i][k] = 2 + below(2 * VARIABLES);
            sat_add_clause(sat, copy, 3);
        }
        bool is_possible = false;
        for (unsigned row = 0; row < 1U << VARIABLES; row++)
            is_possible |= satisfies(clauses, row);
        answers[is_possible]++;
        assert_int_equal(sat_solve(sat, 10000), is_possible ? SAT_SATISFIABLE : SAT_UNSATISFIABLE);
        unsigned found = 0;
        for (int i = 0; i < VARIABLES; i++)
            found |= (unsigned)sat_value(sat, 2 * i + 2) << i;
        assert_int_equal(satisfies(clauses, found), is_possible);
    }
    assert_true(answers[false] > 30 && answers[true] > 30);
    sat_free(sat);
}

/* Each gate reads earlier nets, so the instances are in the order of the signals' flow. */
static void write_random_design(struct buf *out)
{
    static const char *const cells[] = {"INV", "AND", "OR", "AOI", "MUX", "HALF"};
    static const int input_counts[] = {1, 2, 2, 3, 3, 2};
    int nets = INPUTS;
    buf_printf(out,
               "module top (input [%d:0] a, output [3:0] y); wire [%d:0] n; assign n[%d:0] = a;",
               INPUTS - 1, MAX_NETS, INPUTS - 1);
    for (int i = 0; i < GATES; i++) {
        int cell = below(COUNT(cells));
        buf_printf(out, "%s g%d (", cells[cell], i);
        for (int k = 0; k < input_counts[cell]; k++)
            if (below(20))
                buf_printf(out, "n[%d], ", nets - 1 - below(nets < 12 ? nets : 12));
            else
                buf_printf(out, "1'b%d, ", below(2));
        if (cell == COUNT(cells) - 1)
            buf_printf(out, "n[%d], ", nets++);
        buf_printf(out, "n[%d]);\n", nets++);
    }
    buf_printf(out, "assign y = {n[%d:%d], n[%d]}; endmodule", nets - 1, nets - 3, below(nets));
}

/* The outputs, by the library's functions and with nothing of src/atpg. */
static unsigned simulate(const struct network *network, unsigned row, int fault)
{
    const struct netlist *netlist = network->netlist;
    bool values[MAX_NETS + 3] = {[NET_ONE] = true};
    for (int i = 0; i < INPUTS; i++)
        values[network->inputs[i].net] = row >> i & 1;
    for (int i = 0; i < netlist->instance_count; i++) {
        struct logic_inputs inputs = {0};
        unsigned given = 0;
        INSTANCE_EACH_PIN(pin, netlist, &netlist->instances[i]) {
            const struct logic *function = pin->pin->function;
            bool value = pin - netlist->pins == FAULT_PIN(fault) ? FAULT_VALUE(fault)
                         : function ? logic_value(function, &inputs, given)
                                    : values[pin->net];
            if (function) {
                values[pin->net] = value;
            } else {
                given |= (unsigned)value << inputs.count;
                inputs.names[inputs.count++] = pin->pin->name;
            }
        }
    }
    unsigned outputs = 0;
    for (int i = 0; i < network->output_count; i++)
        outputs |= (unsigned)values[network->outputs[i].net] << i;
    return outputs;
}

static bool fits(struct cube cube, unsigned row)
{
    for (int i = 0; i < cube.count; i++)
        if ((int)(row >> cube.entries[i] / 2 & 1) != cube.entries[i] % 2)
            return false;
    return true;
}

static void check_fault(const struct atpg *atpg, struct fault_search *search, const unsigned *good,
                        int fault)
{
    struct cube cube;
    bool has_cube = fault_search_run(search, fault, 10000, &cube) == SAT_SATISFIABLE;
    bool shows[1U << INPUTS], can_show = false, is_shown = false;
    for (unsigned row = 0; row < COUNT(shows); row++) {
        can_show |= shows[row] = simulate(atpg->model->scan->network, row, fault) != good[row];
        assert_true(shows[row] || !has_cube || !fits(cube, row));
    }
    for (int i = 0; i < atpg->patterns.count; i++) {
        unsigned row = 0;
        for (int k = 0; k < INPUTS; k++)
            row |= (atpg->patterns.blocks[0][k] >> i & 1) << k;
        is_shown |= shows[row];
    }
    assert_int_equal(has_cube, can_show);
    assert_int_equal(atpg->statuses[fault], is_shown   ? FAULT_DETECTED
                                            : can_show ? FAULT_UNDETECTED
                                                       : FAULT_REDUNDANT);
}

static void each_fault_is_what_every_row_says(UNUSED void **state)
{
    AUTO_LIBRARY(library);
    assert_true(library_read(&library, "tests/fixtures/libraries/small.lib", NULL));
    for (int round = 0; round < 16; round++) {
        AUTO_BUF(text);
        AUTO_NETLIST(netlist);
        AUTO_NETWORK(network);
        AUTO_FAULT_MODEL(model);
        AUTO_ATPG(atpg);
        struct scan scan;
        write_random_design(&text);
        assert_true(verilog_parse(&netlist.source, "n.v", text.data, text.length, NULL) &&
                    netlist_link(&netlist, &library, "top", NULL));
        network_make(&network, &netlist);
        assert_true(scan_find(&scan, &network, &(struct scan_ports){0}, NULL));
        fault_model_make(&model, &scan);
        int most = round % 2 ? 2 : BLOCK_PATTERNS;
        atpg_run(&atpg, &model, most, 1e9);
        assert_true(atpg.patterns.count <= most);
        unsigned good[1U << INPUTS];
        for (unsigned row = 0; row < COUNT(good); row++)
            good[row] = simulate(&network, row, NO_FAULT);
        struct fault_search *search = fault_search_new(&model);
        for (int fault = 0; fault < 2 * netlist.pin_count; fault++) {
            check_fault(&atpg, search, good, fault);
            assert_true(round % 2 || atpg.statuses[fault] != FAULT_UNDETECTED);
        }
        fault_search_free(search);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_solver_agrees_with_every_row),
        cmocka_unit_test(each_fault_is_what_every_row_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
