#include "sandbox/spec.h"

#include "base/str.h"

/* By the place of their bit. */
static const char *const MOUNT_FLAGS[] = {"writable", "optional", "guarded", "kit"};

void sandbox_spec_mount_at(struct sandbox_spec *spec, const char *source, const char *path,
                           unsigned flags)
{
    spec->mounts = xrealloc(spec->mounts, (spec->mount_count + 1) * sizeof *spec->mounts);
    spec->mounts[spec->mount_count++] =
        (struct mount){xstrdup(path ?: ""), xstrdup(source ?: ""), flags};
}

void sandbox_spec_mount(struct sandbox_spec *spec, const char *path, unsigned flags)
{
    sandbox_spec_mount_at(spec, path, path, flags);
}

void sandbox_spec_unmount(struct sandbox_spec *spec,
                          bool (*is_unwanted)(const struct mount *mount, const void *context),
                          const void *context)
{
    size_t count = 0;
    SPEC_EACH_MOUNT(mount, spec)
    {
        if (!is_unwanted(mount, context)) {
            spec->mounts[count++] = *mount;
            continue;
        }
        free(mount->path);
        free(mount->source);
    }
    spec->mount_count = count;
}

struct sandbox_spec *sandbox_spec_read(const json_t *wire)
{
    struct sandbox_spec *spec = NEW(struct sandbox_spec);
    *spec = (struct sandbox_spec){
        .argv = json_deep_copy(json_get(wire, "argv")) ?: json_array(),
        .env = json_deep_copy(json_get(wire, "env")) ?: json_object(),
        .cwd = xstrdup(json_get_text(wire, "cwd")),
        .start_folder = xstrdup(json_get_text(wire, "start_folder")),
        .setup = xstrdup(json_get_text(wire, "setup")),
        .image = xstrdup(json_get_text(json_get(wire, "limits"), "image")),
        .mounts = NEW(struct mount),
        .links = json_deep_copy(json_get(wire, "links")) ?: json_object(),
        .hidden = json_deep_copy(json_get(wire, "hidden")) ?: json_array(),
        .license_servers = json_deep_copy(json_get(wire, "license_servers")) ?: json_array(),
        .account = json_deep_copy(json_get(wire, "account")),
        .no_unix_sockets = json_get_flag(wire, "no_unix_sockets"),
        .limits = limits_read(json_get(wire, "limits")),
        .granted = limits_read(json_get(wire, "granted")),
    };
    JSON_EACH(mount, json_get(wire, "mounts")) {
        unsigned flags = 0;
        for (size_t bit = 0; bit < COUNT(MOUNT_FLAGS); bit++)
            flags |= json_get_flag(mount, MOUNT_FLAGS[bit]) << bit;
        const char *path = json_get_text(mount, "path");
        sandbox_spec_mount_at(spec, json_get_text_or(mount, "source", path), path, flags);
    }
    return spec;
}

static json_t *text_if_any(const char *text)
{
    return text ? json_from_text(text) : NULL;
}

json_t *sandbox_spec_write(const struct sandbox_spec *spec)
{
    json_t *mounts = json_array();
    SPEC_EACH_MOUNT(mount, spec)
    {
        json_t *entry =
            json_make("{so so*}", "path", json_from_text(mount->path), "source",
                      str_eq(mount->source, mount->path) ? NULL : json_from_text(mount->source));
        for (size_t bit = 0; bit < COUNT(MOUNT_FLAGS); bit++)
            if (mount->flags >> bit & 1)
                json_put(entry, MOUNT_FLAGS[bit], json_true());
        json_array_append_new(mounts, entry);
    }
    return json_make("{so so so* so* so* so so so so so* sb so so}", "argv",
                     json_deep_copy(spec->argv), "env", json_deep_copy(spec->env), "cwd",
                     text_if_any(spec->cwd), "start_folder", text_if_any(spec->start_folder),
                     "setup", text_if_any(spec->setup), "mounts", mounts, "links",
                     json_deep_copy(spec->links), "hidden", json_deep_copy(spec->hidden),
                     "license_servers", json_deep_copy(spec->license_servers), "account",
                     json_deep_copy(spec->account), "no_unix_sockets", spec->no_unix_sockets,
                     "limits", limits_write(spec->limits, spec->image), "granted",
                     limits_write(spec->granted, spec->image));
}

struct sandbox_spec *sandbox_spec_copy(const struct sandbox_spec *spec)
{
    AUTO_JSON json_t *wire = sandbox_spec_write(spec);
    return sandbox_spec_read(wire);
}

struct sandbox_spec *sandbox_spec_edit(json_t *wire)
{
    struct sandbox_spec *spec = sandbox_spec_read(wire);
    spec->origin = wire;
    return spec;
}

void sandbox_spec_cleanup(struct sandbox_spec **address)
{
    AUTO_FREE struct sandbox_spec *spec = TAKE(*address);
    if (!spec)
        return;
    if (json_object_clear(spec->origin) == 0)
        json_object_update_new(spec->origin, sandbox_spec_write(spec));
    SPEC_EACH_MOUNT(mount, spec)
    {
        free(mount->path);
        free(mount->source);
    }
    json_t *values[] = {spec->argv,   spec->env, spec->links, spec->hidden, spec->license_servers,
                        spec->account};
    for (size_t i = 0; i < COUNT(values); i++)
        json_decref(values[i]);
    void *blocks[] = {spec->cwd, spec->start_folder, spec->setup, spec->image, spec->mounts};
    for (size_t i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
}
