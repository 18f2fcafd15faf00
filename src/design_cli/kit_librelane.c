/* The physical facts in the config.tcl files of LibreLane and OpenLane. Those are scripts that need
 * the flow to run, so only their plain assignments are taken. */
#include "design_cli/kit.h"

#include "base/fs.h"
#include "base/str.h"

#define MAX_SETTINGS_BYTES (1 << 20)
#define VARIABLE "::env("

/* LibreLane has dropped the FP_ with which many of OpenLane's names begin, and so does the reader.
 */
static const struct fact facts[] = {
    {"PLACE_SITE", "physical.site", FACT_NAME},
    {"TRACKS_INFO", "physical.tracks_info", FACT_FILE},
    {"TRACKS_INFO_FILE", "physical.tracks_info", FACT_FILE},
    {"WELLTAP_CELL", "physical.tap_cell", FACT_NAME},
    {"ENDCAP_CELL", "physical.endcap_cell", FACT_NAME},
    {"TAPCELL_DIST", "physical.tap_distance_um", FACT_NUMBER},
    {"IO_PIN_H_LAYER", "physical.horizontal_pin_layer", FACT_NAME},
    {"IO_HLAYER", "physical.horizontal_pin_layer", FACT_NAME},
    {"IO_PIN_V_LAYER", "physical.vertical_pin_layer", FACT_NAME},
    {"IO_VLAYER", "physical.vertical_pin_layer", FACT_NAME},
    {"RT_MIN_LAYER", "physical.min_layer", FACT_NAME},
    {"RT_MAX_LAYER", "physical.max_layer", FACT_NAME},
    {"RT_CLOCK_MIN_LAYER", "physical.min_clock_layer", FACT_NAME},
    {"GRT_LAYER_ADJUSTMENTS", "physical.layer_adjustments", FACT_NUMBERS},
    {"CTS_ROOT_BUFFER", "physical.clock_root_buffer", FACT_NAME},
    {"CTS_CLK_BUFFERS", "physical.clock_buffers", FACT_NAMES},
    {"CTS_CLK_BUFFER_LIST", "physical.clock_buffers", FACT_NAMES},
    {"DIODE_CELL", "physical.diode_cell", FACT_NAME},
    {"FILL_CELLS", "physical.fill_cells", FACT_NAMES},
    {"FILL_CELL", "physical.fill_cells", FACT_NAMES},
    {"PDN_RAIL_LAYER", "physical.grid.rail.layer", FACT_NAME},
    {"PDN_RAILS_LAYER", "physical.grid.rail.layer", FACT_NAME},
    {"PDN_RAIL_WIDTH", "physical.grid.rail.width_um", FACT_NUMBER},
    {"PDN_VERTICAL_LAYER", "physical.grid.lower.layer", FACT_NAME},
    {"PDN_LOWER_LAYER", "physical.grid.lower.layer", FACT_NAME},
    {"PDN_VWIDTH", "physical.grid.lower.width_um", FACT_NUMBER},
    {"PDN_VPITCH", "physical.grid.lower.pitch_um", FACT_NUMBER},
    {"PDN_HORIZONTAL_LAYER", "physical.grid.upper.layer", FACT_NAME},
    {"PDN_UPPER_LAYER", "physical.grid.upper.layer", FACT_NAME},
    {"PDN_HWIDTH", "physical.grid.upper.width_um", FACT_NUMBER},
    {"PDN_HPITCH", "physical.grid.upper.pitch_um", FACT_NUMBER},
    {"RCX_RULES", "physical.rcx_rules.typical", FACT_FILE},
    {"RCX_RULES_MAX", "physical.rcx_rules.slow", FACT_FILE},
    {"RCX_RULES_MIN", "physical.rcx_rules.fast", FACT_FILE},
    {"KLAYOUT_TECH", "physical.gds_technology", FACT_FILE},
    {"KLAYOUT_DEF_LAYER_MAP", "physical.gds_layer_map", FACT_FILE},
    {"KLAYOUT_DRC_RUNSET", "decks.klayout", FACT_FILE},
};

/* Replaces each variable by its text. False if one is not known. */
static bool substitute(struct buf *out, const char *text, const json_t *texts)
{
    for (const char *at; (at = strstr(text, "$" VARIABLE));) {
        const char *name = at + strlen("$" VARIABLE), *end = strchr(name, ')');
        const char *value =
            end ? json_string_value(json_object_getn(texts, name, (size_t)(end - name))) : NULL;
        if (!value)
            return false;
        buf_printf(out, "%.*s%s", (int)(at - text), text, value);
        text = end + 1;
    }
    buf_puts(out, text);
    return true;
}

/* A line such as `set ::env(NAME) "VALUE"`. A value that is a path may have blanks in it. */
static void read_assignment(char *line, json_t *texts, json_t *variables)
{
    if (!str_starts(line, "set " VARIABLE))
        return;
    line += strlen("set " VARIABLE);
    const char *name = strsep(&line, ")");
    char *value = line ? str_trim(line) : NULL;
    if (!value || strchr(value, '['))
        return;
    bool is_quoted = *value == '"' || *value == '{';
    value += is_quoted;
    value[strcspn(value, is_quoted ? "\"}" : " \t;")] = '\0';
    AUTO_BUF(text);
    if (!substitute(&text, value, texts) || !text.length || json_get(texts, name))
        return;
    json_t *words = json_array();
    const char *separators = *text.data == '/' ? "" : " \t,";
    if (*text.data == '/')
        json_put_text(texts, name, text.data);
    for (char *rest = text.data, *word; (word = strsep(&rest, separators));)
        if (*word)
            json_array_append_new(words, json_from_text(word));
    json_put(variables, name + (str_starts(name, "FP_") ? strlen("FP_") : 0), words);
}

static void read_settings(const char *folder, json_t *texts, json_t *variables)
{
    AUTO_FREE char *path = fs_join(folder, "config.tcl");
    AUTO_BUF(text);
    if (!fs_read(path, MAX_SETTINGS_BYTES, &text, NULL))
        return;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
        read_assignment(str_trim(line), texts, variables);
}

/* Newer kits list their extraction rules in a Tcl dict. The files' names say what they are for. */
static void add_rules_by_name(json_t *kit, const char *settings)
{
    static const char *const corners[][2] = {
        {".nom.", "physical.rcx_rules.typical"},
        {".max.", "physical.rcx_rules.slow"},
        {".min.", "physical.rcx_rules.fast"},
    };
    AUTO_JSON json_t *paths =
        kit_files(settings, 1, (const char *const[]){".rules", ".spef_extractor", NULL});
    JSON_EACH(path, paths)
        for (size_t i = 0; i < COUNT(corners); i++)
            if (strstr(basename(json_string_value(path)), corners[i][0]))
                kit_put(kit, corners[i][1], json_incref(path));
}

void kit_add_librelane(json_t *kit, const char *folder, const char *flow, const char *library)
{
    AUTO_FREE char *settings = xasprintf("%s/libs.tech/%s", folder, flow);
    AUTO_FREE char *of_library = fs_join(settings, library), *root = fs_parent(folder);
    AUTO_JSON json_t *variables = json_object(), *texts = json_object();
    json_put_text(texts, "PDK_ROOT", root);
    json_put_text(texts, "PDK", basename(folder));
    json_put_text(texts, "STD_CELL_LIBRARY", library);
    read_settings(settings, texts, variables);
    read_settings(of_library, texts, variables);
    if (!json_get(variables, "PLACE_SITE"))
        return;
    kit_add_facts(kit, facts, COUNT(facts), variables, folder);
    add_rules_by_name(kit, settings);
    AUTO_FREE char *layouts = xasprintf("%s/libs.ref/%s/gds", folder, library);
    AUTO_JSON json_t *gds = kit_files(layouts, 0, (const char *const[]){".gds", NULL});
    if (json_array_size(gds))
        kit_put(kit, "physical.gds", TAKE(gds));
}
