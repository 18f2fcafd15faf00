#include "base/capture.h"
#include "base/clock.h"

#include <setjmp.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include <cmocka.h>

static void run(struct capture *capture, const char *script)
{
    assert_true(capture_run(capture, (const char *[]){"/bin/sh", "-c", script, NULL}, NULL));
}

static void it_keeps_the_start_and_the_end_of_each_output(UNUSED void **state)
{
    AUTO_CAPTURE(capture, .keep_first = 4, .keep_last = 7, .errors_apart = true);
    run(&capture, "seq 100000; echo oops! >&2; exit 3");
    assert_int_equal(capture.ending, CAPTURE_ENDED);
    assert_int_equal(WEXITSTATUS(capture.status), 3);
    assert_int_equal(capture.out.total, 588895);
    assert_string_equal(capture.out.first.data, "1\n2\n");
    assert_string_equal(capture_last_line(&capture), "100000");
    assert_string_equal(capture.errors.first.data, "oops");
    assert_string_equal(capture.errors.last.data, "!\n");
}

static void a_deadline_ends_a_program_that_is_silent_or_floods(UNUSED void **state)
{
    const char *const scripts[] = {"sleep 1000", "exec >&- 2>&-; sleep 1000", "yes"};
    for (size_t i = 0; i < COUNT(scripts); i++) {
        AUTO_CAPTURE(capture, .deadline = clock_steady() + 0.05);
        run(&capture, scripts[i]);
        assert_int_equal(capture.ending, CAPTURE_TIMED_OUT);
        assert_int_equal(waitpid(capture.pid, NULL, WNOHANG), -1);
    }
}

static void too_much_output_or_a_stop_ends_it(UNUSED void **state)
{
    AUTO_CAPTURE(bounded, .keep_first = 1000, .must_fit = true);
    run(&bounded, "yes");
    assert_int_equal(bounded.ending, CAPTURE_OVERFLOWED);
    assert_int_equal(bounded.out.first.length, 1000);

    AUTO_CLOSE int stop = eventfd(1, EFD_CLOEXEC);
    AUTO_CAPTURE(stopped, .stop_fd = &stop);
    run(&stopped, "sleep 1000");
    assert_int_equal(stopped.ending, CAPTURE_STOPPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_keeps_the_start_and_the_end_of_each_output),
        cmocka_unit_test(a_deadline_ends_a_program_that_is_silent_or_floods),
        cmocka_unit_test(too_much_output_or_a_stop_ends_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
