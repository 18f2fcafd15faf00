/* KLayout's report database, which is XML. `category` names a rule in one place and refers to it in
 * another, so only items are counted. */
#include "report/formats/formats.h"

#include "base/str.h"

#include <expat.h>

#define MAX_TEXT 65536
#define MAX_DEPTH 64
#define MAX_UNPARSED (1 << 20) /* expat holds a tag whole, so this bounds its memory */
#define MAX_DESCRIPTIONS 2000

struct state {
    XML_Parser xml;
    struct reading *reading;
    struct buf text, name, category, cell, layer;
    json_t *descriptions; /* by category */
    double box[4];
    size_t depth, unparsed;
    bool in_item, has_box;
};

static struct text unquoted(struct text text)
{
    struct match inner;
    return text_match(text, "'%s'$", &inner) ? inner.text[0] : text;
}

/* Every shape is a list of "x,y" in um: "edge-pair: (1,2;3,4)/(5,6;7,8)". */
static void read_value(struct state *state, struct text value)
{
    struct match match;
    if (text_match(value, "text: 'On layer %s'", &match))
        reading_keep(state->reading, &state->layer, match.text[0]);
    if (text_match(value, "text:", NULL))
        return;
    for (size_t i = 0; i < value.length; i++) {
        struct text rest = {value.start + i + 1, value.length - i - 1};
        if (!strchr("(;/", value.start[i]) || !text_match(rest, "%n,%n", &match))
            continue;
        report_check_grow_box(state->box, !state->has_box, match.number[0], match.number[1]);
        state->has_box = true;
    }
}

static void end_item(struct state *state)
{
    state->in_item = false;
    json_t *entry =
        report_check_add_rule(&state->reading->checks[CHECK_DRC], text_of_buf(&state->category), 1);
    if (!entry)
        return;
    text_put(entry, "layer", text_of_buf(&state->layer));
    if (state->has_box)
        report_check_put_place(entry, state->box, 1);
    text_put(entry, "cell", text_of_buf(&state->cell));
    text_put(entry, "detail",
             text_of(json_get_text_or(state->descriptions, buf_text(&state->category), "")));
}

static void on_start(void *context, const XML_Char *element, UNUSED const XML_Char **attributes)
{
    struct state *state = context;
    state->unparsed = 0;
    reading_keep(state->reading, &state->text, NO_TEXT);
    if (++state->depth > MAX_DEPTH)
        XML_StopParser(state->xml, XML_FALSE);
    if (!str_eq(element, "item"))
        return;
    state->in_item = true;
    state->has_box = false;
    buf_truncate(&state->category, 0);
    buf_truncate(&state->cell, 0);
    buf_truncate(&state->layer, 0);
}

static void on_end(void *context, const XML_Char *element)
{
    struct state *state = context;
    struct text text = text_trim(text_of_buf(&state->text));
    if (!--state->depth)
        report_check_conclude(&state->reading->checks[CHECK_DRC], 0);
    else if (str_eq(element, "item"))
        end_item(state);
    else if (state->in_item && str_eq(element, "category"))
        reading_keep(state->reading, &state->category, unquoted(text));
    else if (state->in_item && str_eq(element, "cell"))
        reading_keep(state->reading, &state->cell, text);
    else if (state->in_item && str_eq(element, "value"))
        read_value(state, text);
    else if (str_eq(element, "name"))
        reading_keep(state->reading, &state->name,
                     (struct text){text.start, text.length < 400 ? text.length : 400});
    else if (str_eq(element, "description") &&
             json_object_size(state->descriptions) < MAX_DESCRIPTIONS)
        text_put(state->descriptions, buf_text(&state->name), text);
}

static void on_text(void *context, const XML_Char *text, int length)
{
    struct state *state = context;
    state->unparsed = 0;
    if (state->text.length < MAX_TEXT)
        buf_add(&state->text, text, (size_t)length);
}

static bool read_xml(struct reading *reading, struct state *state, struct text line)
{
    state->unparsed += line.length;
    bool is_sound =
        state->unparsed < MAX_UNPARSED &&
        XML_Parse(state->xml, line.start, (int)line.length, XML_FALSE) == XML_STATUS_OK &&
        XML_Parse(state->xml, " ", 1, XML_FALSE) == XML_STATUS_OK;
    if (!is_sound)
        reading->checks[CHECK_DRC].doubt = "the XML is malformed";
    if (!is_sound || !reading->checks[CHECK_DRC].open)
        reading_follow(reading, NULL, NULL);
    return true;
}

static void finish(struct reading *reading, struct state *state)
{
    if (!state->xml)
        return;
    XML_Parse(state->xml, "", 0, XML_TRUE);
    if (state->in_item)
        end_item(state);
    if (reading->checks[CHECK_DRC].open)
        reading->checks[CHECK_DRC].doubt = "the XML is cut off or malformed";
    XML_ParserFree(TAKE(state->xml));
    json_decref(TAKE(state->descriptions));
}

/* Parsing starts at the root element, so no declaration of entities is ever read. */
static void on_root(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    struct text line = reading->line->text;
    const char *root =
        memmem(line.start, line.length, "<report-database", strlen("<report-database"));
    if (!root)
        return;
    finish(reading, state);
    reading_recognise(reading, "klayout", "lyrdb");
    reading_check(reading, CHECK_DRC)->open = true;
    state->reading = reading;
    state->depth = 0;
    state->descriptions = json_object();
    state->xml = mem_check(XML_ParserCreate("UTF-8"));
    XML_SetUserData(state->xml, state);
    XML_SetElementHandler(state->xml, on_start, on_end);
    XML_SetCharacterDataHandler(state->xml, on_text);
    reading_follow(reading, read_xml, state);
    read_xml(reading, state, (struct text){root, (size_t)(line.start + line.length - root)});
}

static const struct rule rules[] = {
    {"<", on_root},
    {0},
};

const struct format lyrdb_format = {rules, sizeof(struct state), finish};
