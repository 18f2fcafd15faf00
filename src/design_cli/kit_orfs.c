/* A platform of OpenROAD-flow-scripts. Its config.mk computes paths with all of make's functions,
 * so make evaluates it. */
#include "design_cli/kit.h"

#include "base/capture.h"
#include "base/fs.h"
#include "base/str.h"

/* make cannot take a path with blanks, so it runs in the platform and calls it by this name. */
#define MAX_OUTPUT_BYTES (64 << 20)
#define HERE "/proc/self/cwd"
#define MARK "hacoo-variable "
#define SUFFIX "_LIB_FILES"

static const char *const make_words[] = {
    "--no-builtin-rules",
    "--no-print-directory",
    "--silent",
    "--file=config.mk",
    "PLATFORM_DIR=" HERE,
    "--eval=hacoo-names = PLATFORM PLATFORM_DIR $(sort $(foreach name,$(.VARIABLES),"
    "$(if $(filter file override command,$(origin $(name))),$(filter-out hacoo-%,$(name)))))",
    "--eval=hacoo-print: ; $(foreach name,$(hacoo-names),$(info " MARK "$(name) $($(name))))",
    "hacoo-print"};

static const struct fact facts[] = {
    {"PLACE_SITE", "physical.site", FACT_NAME},
    {"IO_PLACER_H", "physical.horizontal_pin_layer", FACT_NAME},
    {"IO_PLACER_V", "physical.vertical_pin_layer", FACT_NAME},
    {"MIN_ROUTING_LAYER", "physical.min_layer", FACT_NAME},
    {"MAX_ROUTING_LAYER", "physical.max_layer", FACT_NAME},
    {"MIN_CLK_ROUTING_LAYER", "physical.min_clock_layer", FACT_NAME},
    {"PLACE_DENSITY", "physical.density", FACT_NUMBER},
    {"CORE_MARGIN", "physical.core_margin_um", FACT_NUMBER},
    {"MACRO_PLACE_HALO", "physical.macro_halo_um", FACT_NUMBER},
    {"MATCH_CELL_FOOTPRINT", "physical.keep_footprints", FACT_NUMBER},
    {"DISABLE_VIA_GEN", "physical.only_given_vias", FACT_NUMBER},
    {"CTS_BUF_LIST", "physical.clock_buffers", FACT_NAMES},
    {"FILL_CELLS", "physical.fill_cells", FACT_NAMES},
    {"FILL_CONFIG", "physical.metal_fill_rules", FACT_FILE},
    {"PLATFORM_TCL", "physical.scripts.setup", FACT_FILE},
    {"MAKE_TRACKS", "physical.scripts.tracks", FACT_FILE},
    {"USUAL_TRACKS", "physical.scripts.tracks", FACT_FILE},
    {"TAPCELL_TCL", "physical.scripts.taps", FACT_FILE},
    {"PDN_TCL", "physical.scripts.grid", FACT_FILE},
    {"USUAL_WIRE_RC", "physical.scripts.wire_rc", FACT_FILE},
    {"FASTROUTE_TCL", "physical.scripts.routing", FACT_FILE},
    {"TC_RCX_RULES", "physical.rcx_rules.typical", FACT_FILE},
    {"RCX_RULES", "physical.rcx_rules.typical", FACT_FILE},
    {"WC_RCX_RULES", "physical.rcx_rules.slow", FACT_FILE},
    {"BC_RCX_RULES", "physical.rcx_rules.fast", FACT_FILE},
    {"GDS_FILES", "physical.gds", FACT_FILES},
    {"GDS_ALLOW_EMPTY", "physical.gds_may_lack", FACT_NAME},
    {"KLAYOUT_TECH_FILE", "physical.gds_technology", FACT_FILE},
    {"GDS_LAYER_MAP", "physical.gds_layer_map", FACT_FILE},
    {"CDL_FILE", "physical.cdl", FACT_FILES},
    {"KLAYOUT_DRC_FILE", "decks.klayout", FACT_FILE},
    {"KLAYOUT_LVS_FILE", "decks.klayout_lvs", FACT_FILE},
};

static bool run_make(const char *folder, const json_t *variables, struct buf *output,
                     struct error *err)
{
    AUTO_FREE char *make = fs_find_program("make"),
                   *platform = xasprintf("PLATFORM=%s", basename(folder));
    if (!make)
        return FAIL(err, E_ARGUMENT_ERROR, "%s/config.mk: cannot run make, which must be installed",
                    folder);
    AUTO_JSON json_t *words = json_array();
    json_add_words(words, make, "-C", folder, NULL);
    for (size_t i = 0; i < COUNT(make_words); i++)
        json_add_words(words, make_words[i], NULL);
    json_add_words(words, platform, NULL);
    json_array_extend(words, (json_t *)variables);
    AUTO_FREE const char **argv = json_to_words(words);
    AUTO_CAPTURE(capture, .keep_first = MAX_OUTPUT_BYTES, .must_fit = true);
    if (!capture_run(&capture, argv, err))
        return false;
    buf_puts(output, buf_text(&capture.out.first));
    const char *said = str_trim(output->data);
    return capture.status == 0 || FAIL(err, E_ARGUMENT_ERROR, "%s/%s%.500s", folder,
                                       str_starts(said, "config.mk:") ? "" : "config.mk: ", said);
}

/* The words of each variable, by its name. */
static json_t *parse_variables(char *output, const char *folder)
{
    json_t *variables = json_object();
    for (char *line; (line = strsep(&output, "\n"));) {
        if (!str_starts(line, MARK))
            continue;
        line += strlen(MARK);
        json_t *words = json_array();
        json_put(variables, strsep(&line, " "), words);
        for (const char *word; (word = strsep(&line, " \t\r"));)
            if (*word)
                json_array_append_new(words, str_starts(word, HERE)
                                                 ? json_format("%s%s", folder, word + strlen(HERE))
                                                 : json_from_text(word));
    }
    return variables;
}

static const char *first_word(const json_t *variables, const char *name)
{
    return json_string_value(json_array_get(json_get(variables, name), 0));
}

/* A relative path starts at the platform, where make ran. */
static json_t *paths_of(const json_t *words, const char *folder)
{
    json_t *paths = json_array();
    JSON_EACH(word, words) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(word));
        json_array_append_new(paths, json_from_text(path));
    }
    return paths;
}

/* A corner is a variable such as WC_LIB_FILES or, where there are several models, such as
 * WC_NLDM_LIB_FILES. LIB_FILES is the one that the flow uses. */
static void add_corners(json_t *kit, const json_t *variables, const char *folder)
{
    json_t *libraries = json_get(kit, "libraries");
    AUTO_JSON json_t *used = paths_of(json_get(variables, "LIB_FILES"), folder);
    AUTO_FREE char *of_model = xasprintf("_%s" SUFFIX, first_word(variables, "LIB_MODEL") ?: "");
    JSON_EACH_PAIR(name, words, variables) {
        const char *rest = strchrnul(name, '_');
        AUTO_FREE char *prefix = xstrndup(name, (size_t)(rest - name));
        const char *corner = kit_process(prefix);
        if (!corner || !json_array_size(words) || !(str_eq(rest, SUFFIX) || str_eq(rest, of_model)))
            continue;
        json_put(libraries, corner, paths_of(words, folder));
        if (json_equal(json_get(libraries, corner), used))
            json_put_text(kit, "default_corner", corner);
    }
    if (json_get(kit, "default_corner") || !json_array_size(used))
        return;
    const char *corner = kit_process(basename(json_string_value(json_array_get(used, 0))));
    json_object_set(libraries, corner ?: "typical", used);
    json_put_text(kit, "default_corner", corner ?: "typical");
}

static void add_cells(json_t *kit, const json_t *variables)
{
    static const char *const lists[][2] = {{"DONT_USE_CELLS", "dont_use"},
                                           {"FILL_CELLS", "fill"},
                                           {"TAP_CELL_NAME", "fill"},
                                           {"TIE_CELL", "fill"},
                                           {"ENDCAP_CELL", "fill"}};
    for (size_t i = 0; i < COUNT(lists); i++)
        JSON_EACH(name, json_get(variables, lists[i][0]))
            kit_add_cell(kit, lists[i][1], json_string_value(name));
    static const char *const firsts[][2] = {{"TIEHI_CELL_AND_PORT", "tie_high"},
                                            {"TIELO_CELL_AND_PORT", "tie_low"}};
    for (size_t i = 0; i < COUNT(firsts); i++)
        if (first_word(variables, firsts[i][0]))
            kit_add_cell(kit, firsts[i][1], first_word(variables, firsts[i][0]));
}

/* The platform's scripts take their settings from the environment, so the description keeps the
 * variables that they name. */
static void add_script_variables(json_t *physical, const json_t *variables)
{
    json_t *named = json_object();
    JSON_EACH_PAIR(role, path, json_get(physical, "scripts")) {
        AUTO_BUF(text);
        if (!fs_read(json_string_value(path), MAX_OUTPUT_BYTES, &text, NULL))
            continue;
        JSON_EACH_PAIR(name, words, variables) {
            AUTO_FREE char *use = xasprintf("env(%s)", name), *value = json_join(words, " ");
            if (strstr(buf_text(&text), use))
                json_put_text(named, name, value);
        }
    }
    json_put(physical, "env", named);
}

/* KLayout takes only numbers for a transistor's parameters, and sky130's CDL has words. */
static bool klayout_can_read(const json_t *paths)
{
    JSON_EACH(path, paths) {
        AUTO_BUF(text);
        if (!fs_read(json_string_value(path), MAX_OUTPUT_BYTES, &text, NULL) ||
            strstr(buf_text(&text), " topography="))
            return false;
    }
    return true;
}

static void add_physical(json_t *kit, json_t *variables, const char *folder)
{
    if (!first_word(variables, "PLACE_SITE"))
        return;
    /* ORFS finds these two by their names. */
    json_put(variables, "USUAL_TRACKS", json_make("[s]", "make_tracks.tcl"));
    json_put(variables, "USUAL_WIRE_RC", json_make("[s]", "setRC.tcl"));
    kit_add_facts(kit, facts, COUNT(facts), variables, folder);
    add_script_variables(json_get(kit, "physical"), variables);
    if (!klayout_can_read(json_get(json_get(kit, "physical"), "cdl")))
        json_object_del(json_get(kit, "decks"), "klayout_lvs");
}

bool kit_find_orfs(json_t *kit, const char *folder, const struct request *request,
                   struct error *err)
{
    AUTO_BUF(output);
    if (!run_make(folder, request->variables, &output, err))
        return false;
    AUTO_JSON json_t *variables = parse_variables(output.data, folder);
    add_corners(kit, variables, folder);
    if (!json_object_size(json_get(kit, "libraries")))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "%s/config.mk sets no LIB_FILES; name a folder of flow/platforms, not a design",
                    folder);
    add_cells(kit, variables);
    add_physical(kit, variables, folder);
    json_array_extend(json_get(variables, "TECH_LEF"), json_get(variables, "SC_LEF"));
    json_put(kit, "lef", paths_of(json_get(variables, "TECH_LEF"), folder));
    json_t *nets = json_make("{ss* ss*}", "power", first_word(variables, "PWR_NETS_VOLTAGES"),
                             "ground", first_word(variables, "GND_NETS_VOLTAGES"));
    json_put(kit, "supply", nets);
    json_put(kit, "sdc_env", json_make("{so}", "PLATFORM_DIR", json_from_text(folder)));
    return true;
}
