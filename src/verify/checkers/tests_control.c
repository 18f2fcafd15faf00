/* A simulator that cannot compile or run anything fails as a wrong test does. What tells the two
 * apart is a test that is known to be right. */
#include "verify/checkers/tests.h"

#define TOP "hacoo_control"

static const char DESIGN[] = "module " TOP " (input a, output y); assign y = a; endmodule\n";
static const char TESTBENCH[] = "module tb; wire y; " TOP " dut (1'b1, y);\n"
                                "  initial begin #1 if (!y) $fatal; $finish; end\n"
                                "endmodule\n";
static const char COCOTB_MODULE[] = "import cocotb\n"
                                    "@cocotb.test()\n"
                                    "async def starts(dut): pass\n";

bool tests_control(const struct tests *tests, struct error *err)
{
    if (tests->is_control)
        return true;
    AUTO_ERROR(own);
    const struct check *real = tests->bench->check;
    AUTO_JSON json_t *args = json_object();
    json_copy_members(args, real->args, "timeout", NULL);
    AUTO_CHECK(check, real->context, args);
    AUTO_FREE char *folder = bench_new_folder(tests->bench, err);
    AUTO_JSON json_t *rtl = json_make("[s]", "design.v");
    struct bench bench = {&check, TOP, tests->bench->folder, folder, rtl};
    const char *file = tests->cocotb ? "control.py" : "control.v";
    CLEANUP(tests_free)
    struct tests control = {&bench, json_make("[s]", file), tests->cocotb, tests->verilator,
                            .is_control = true};
    if (!folder || !bench_write(folder, "design.v", DESIGN, err) ||
        !bench_write(folder, file, tests->cocotb ? COCOTB_MODULE : TESTBENCH, err))
        return false;
    if (tests_must_pass(&control, NULL, &own))
        return true;
    return own.code
               ? FAIL(err, own.code, "%s", own.message)
               : FAIL(err, E_BACKEND_ERROR,
                      "The simulator cannot run even a trivial test, so the tests were not judged. "
                      "Repair its installation. %s",
                      json_get_text(check.result, "message"));
}
