#include "adapter/uses.h"

#include "adapter/adapter.h"
#include "adapter/site.h"
#include "base/str.h"
#include "base/tcl_data.h"
#include "sandbox/plan.h"

static bool has_mount(const struct sandbox_spec *spec, const char *path)
{
    SPEC_EACH_MOUNT(mount, spec)
    if (str_eq(mount->path, path))
        return true;
    return false;
}

/* NULL if the tool is not there, or lies in another image. */
static json_t *add_tool(struct sandbox_spec *spec, const char *name)
{
    const json_t *adapter = adapter_find(name, NULL);
    AUTO_JSON json_t *site = site_tool(name, NULL, NULL);
    AUTO_SPEC(own) =
        adapter ? site_sandbox(name, json_get_text(adapter, "binary"), site, NULL, NULL) : NULL;
    if (!own || !str_eq(own->image ?: "", spec->image ?: ""))
        return NULL;
    site_add_adapter(own, adapter, json_get_text(spec->env, "HACOO_STATE"));
    SPEC_EACH_MOUNT(mount, own)
    if (!has_mount(spec, mount->path))
        sandbox_spec_mount_at(spec, mount->source, mount->path, mount->flags);
    json_t *env = plan_environment(own);
    json_object_del(env, "HACOO_STATE");
    json_object_del(env, "HACOO_WORKDIR");
    return json_make("{so so}", "argv", plan_arguments(own), "env", env);
}

void uses_add(struct sandbox_spec *spec, const json_t *adapter)
{
    AUTO_JSON json_t *tools = json_object();
    JSON_EACH(name, json_get(adapter, "uses"))
        json_object_set_new(tools, json_string_value(name),
                            add_tool(spec, json_string_value(name)));
    AUTO_BUF(text);
    tcl_data_write(&text, tools);
    if (json_get(adapter, "uses"))
        json_put_text(spec->env, "HACOO_USES", buf_text(&text));
}
