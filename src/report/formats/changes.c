/* The lines of a log which show that the design was changed: a command as its tool echoes it, or
 * what the command prints. They decide whether a later result replaces an earlier one, and whether
 * the last one still holds. */
#include "report/formats/formats.h"

#include "base/str.h"

#define TIMING (1U << CHECK_SETUP | 1U << CHECK_HOLD | 1U << CHECK_TIMING | 1U << CHECK_DESIGN_RULE)
#define GEOMETRY (1U << CHECK_DRC)
#define EVERYTHING (~(1U << CHECK_DECLARED))

/* Filler cells carry no signal, but their shapes can break a rule. */
static const char FILLING[] =
    " addFiller add_fillers create_stdcell_fillers deleteFiller delete_filler filler_placement ";

static const char CHANGING[] =
    /* Innovus and Genus, in both dialects */
    " addMetalFill addRing addStripe addTieHiLo add_metal_fill add_rings add_stripes add_tieoffs"
    " addInst addNet attachDiode attachTerm ccopt_design clockDesign clock_opt_design deleteInst"
    " deleteNet delete_inst delete_nets delete_routes detachTerm detailRoute ecoAddRepeater"
    " ecoChangeCell ecoDeleteRepeater ecoDesign ecoPlace ecoRoute eco_add_repeater"
    " eco_delete_repeater eco_design eco_update_cell editAddRoute editCommitRoute editDelete"
    " editMove globalDetailRoute optDesign opt_design opt_signoff placeDesign placeInstance"
    " place_design place_detail place_eco place_inst place_opt_design refinePlace routeDesign"
    " route_design route_opt_design route_special signoffOptDesign sroute syn_generic syn_map "
    "syn_opt"
    /* Design Compiler, ICC2 and PrimeTime */
    " add_buffer add_buffer_on_route change_link clock_opt compile compile_fusion compile_ultra"
    " connect_net create_cell create_placement disconnect_net fix_eco_drc fix_eco_power"
    " fix_eco_timing insert_buffer insert_dft legalize_placement optimize_netlist place_eco_cells"
    " place_opt remove_buffer remove_buffers remove_cell remove_cells route_auto route_detail"
    " route_eco route_global route_opt signoff_create_metal_fill size_cell swap_cell"
    " synthesize_clock_trees"
    /* OpenSTA and OpenROAD */
    " clock_tree_synthesis connect_pin delete_instance detailed_placement detailed_route"
    " disconnect_pin global_placement global_route make_instance repair_antennas repair_design"
    " repair_timing replace_cell ";

static bool is_among(const char *words, struct text word)
{
    for (const char *at = words + 1; (at = memmem(at, strlen(at), word.start, word.length)); at++)
        if (at[-1] == ' ' && at[word.length] == ' ')
            return true;
    return false;
}

static void read_command(struct reading *reading, struct text line)
{
    struct text command = text_next_word(&line);
    if (!command.length || text_has(line, "-help"))
        return;
    if (is_among(CHANGING, command))
        reading_change(reading, EVERYTHING);
    else if (is_among(FILLING, command))
        reading_change(reading, GEOMETRY);
}

static void on_prompt(struct reading *reading, UNUSED struct state *state,
                      const struct match *match)
{
    read_command(reading, match->text[match->count - 1]);
}

/* All but Cadence's tools echo a script's commands bare. A figure or a colon makes the line a
 * table's row.
 */
static void on_line(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    struct text line = match->text[0], rest = line;
    if (!reading->is_log || *line.start < 'a' || reading_is_from(reading, "innovus") ||
        reading_is_from(reading, "genus"))
        return;
    text_next_word(&rest);
    struct text second = text_next_word(&rest);
    if (isnan(text_number(second)) && !text_is(second, ":"))
        read_command(reading, line);
}

static void on_output(struct reading *reading, UNUSED struct state *state,
                      const struct match *match)
{
    reading_change(reading, str_eq(match->argument, "timing")     ? TIMING
                            : str_eq(match->argument, "geometry") ? GEOMETRY
                                                                  : EVERYTHING);
}

static void on_counted_output(struct reading *reading, struct state *state,
                              const struct match *match)
{
    if (match->number[match->count - 1] > 0)
        on_output(reading, state, match);
}

static const struct rule rules[] = {
    {"<CMD> %s", on_prompt},
    {"@innovus %n> %s", on_prompt},
    {"innovus %n> %s", on_prompt},
    {"@genus:%s %n> %s", on_prompt},
    {"@file%s %n: %s", on_prompt},
    {"@@ %s", on_prompt},
    {"pt_shell> %s", on_prompt},
    {"icc2_shell> %s", on_prompt},
    {"fc_shell> %s", on_prompt},
    {"dc_shell%s> %s", on_prompt},
    {"openroad> %s", on_prompt},
    {"%% %s", on_prompt},
    {"Information: Starting '%w'", on_prompt},
    {"%s", on_line},

    /* An optimiser's last summary follows its own rerouting, whose counts still hold. */
    {"optDesign Final ", on_output, "timing"},
    {"opt_design Final ", on_output, "timing"},
    {"*** Starting placeDesign", on_output},
    {"*** Starting refinePlace", on_output},
    {"*** Starting place_detail", on_output},
    {"#Start globalDetailRoute", on_output},
    {"#Start route_global_detail", on_output},
    {"#Start Detail Routing", on_output},
    {"*INFO: Total %n filler inst", on_counted_output, "geometry"},
    {"Info : Synthesizing. [SYNTH-", on_output},
    {"Info : Mapping. [SYNTH-", on_output},
    {"Info : Incrementally optimizing. [SYNTH-", on_output},
    {"Beginning Pass 1 Mapping", on_output},
    {"Beginning Mapping Optimizations", on_output},
    {"Optimization Complete$", on_output},
    {"Running 'OpenROAD.DetailedRouting'", on_output},
    {"[INFO DRT-0194] Start detail routing", on_output},
    {"[INFO GRT-0018] Total wirelength", on_output},
    {"[INFO CTS-%n] Created %n ", on_counted_output},
    {"[INFO %u-%n] Inserted %n ", on_counted_output},
    {"[INFO RSZ-%n] Resized %n ", on_counted_output},
    {"[INFO RSZ-%n] Removed %n ", on_counted_output},
    {"[INFO DPL-0001] Placed %n filler", on_counted_output, "geometry"},
    {0},
};

const struct format changes_format = {rules};
