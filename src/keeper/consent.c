#include "keeper/consent.h"

#include "wire/device.h"

#include <signal.h>
#include <sys/prctl.h>

void consent_bind(const json_t *launch_info)
{
    if (json_get(launch_info, "spec"))
        prctl(PR_SET_PDEATHSIG, SIGKILL);
}

json_t *consent_spec(const json_t *launch_info, const json_t *from_server)
{
    AUTO_JSON json_t *theirs = json_deep_copy(from_server);
    json_t *spec = json_deep_copy(json_get(launch_info, "spec"));
    if (!spec)
        return TAKE(theirs);
    json_put(spec, "on_device", json_true());
    json_copy_members(spec, theirs, "head", "steps", "recovering", "resuming", "licensed",
                      "max_log_bytes", "max_output_bytes", NULL);
    return spec;
}

bool consent_admits_job(const json_t *spec, const json_t *op, struct error *err)
{
    static bool used;
    if (!json_get_flag(spec, "on_device"))
        return true;
    AUTO_JSON json_t *outline = device_job_outline(op);
    bool admitted = !used && json_equal(outline, json_get(spec, "approved"));
    used = true;
    return admitted || FAIL(err, E_DENIED, "this is not the job that the device's owner approved");
}
