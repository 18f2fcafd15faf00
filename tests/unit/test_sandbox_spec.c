#include "base/yaml.h"
#include "sandbox/spec.h"

#include <setjmp.h>

#include <cmocka.h>

/* Keepers of earlier releases read these keys. */
static const char WIRE[] =
    "argv: [/bin/tool, -x]\nenv: {A: b}\ncwd: /project\nstart_folder: /state\nsetup: module load "
    "x\n"
    "mounts: [{path: /a}, {path: /b, source: /c, writable: true},"
    " {path: /d, optional: true, guarded: true}]\n"
    "links: {/e: /d}\nhidden: [/home]\nlicense_servers: ['lic:1']\n"
    "account: {uid: 1, gid: 2, groups: [3]}\nno_unix_sockets: true\n"
    "limits: {isolation: podman, image: i, network: license, cpu_cores: 0.5, memory_gb: 2,"
    " io_mbps: 3, disk_gb: 4, max_processes: 5, timeout_sec: 6}\n"
    "granted: {isolation: podman, image: i, network: host, memory_gb: 7}\n";

static void every_key_of_the_wire_survives_the_struct(UNUSED void **state)
{
    AUTO_JSON json_t *wire = yaml_literal(WIRE);
    AUTO_SPEC(spec) = sandbox_spec_read(wire);
    assert_int_equal(spec->limits.network, NETWORK_LICENSE);
    assert_true(spec->limits.most[LIMIT_DISK_GB] == 4);
    assert_int_equal(spec->mounts[2].flags, MOUNT_OPTIONAL | MOUNT_GUARDED);
    AUTO_JSON json_t *written = sandbox_spec_write(spec);
    assert_true(json_equal(wire, written));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_key_of_the_wire_survives_the_struct)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
