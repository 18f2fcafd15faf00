/* `spef FILE` lists the ports and pins of the nets that a plain SPEF file gives in full, as the
 * keys of an object. A timer ignores a net's total, and whatever no resistor joins to the driver.
 * So a net that has capacitance counts only if it says where, and its resistors make it one piece.
 */
#include "base/str.h"
#include "design_cli/program.h"

#define MOST_WORDS 4

enum section {
    OTHER,
    CAPACITORS,
    RESISTORS
};

struct net {
    json_t *pins;    /* as the netlist names them */
    json_t *needed;  /* the nodes that must be joined */
    json_t *parents; /* by node, one that it is joined to */
    enum section section;
    bool has_total, has_capacitor, has_negative;
};

struct spef {
    json_t *names, *connected;
    char delimiter, divider, opening, closing;
    struct net net;
};

static const char *root_of(const struct net *net, const char *node)
{
    for (const char *parent; (parent = json_get_text(net->parents, node));) {
        json_t *above = json_get(net->parents, parent);
        if (!above)
            return parent;
        json_object_set_nocheck(net->parents, node, above);
        node = json_string_value(above);
    }
    return node;
}

static void join(struct net *net, const char *a, const char *b)
{
    AUTO_FREE char *first = xstrdup(root_of(net, a));
    const char *second = root_of(net, b);
    if (!str_eq(first, second))
        json_object_set_new_nocheck(net->parents, first, json_string_nocheck(second));
}

static bool is_whole(const struct net *net)
{
    if (!net->has_total)
        return !net->has_negative;
    AUTO_FREE char *root = NULL;
    JSON_EACH(node, net->needed) {
        const char *own = root_of(net, json_string_value(node));
        if (!root)
            root = xstrdup(own);
        if (!str_eq(root, own))
            return false;
    }
    return net->has_capacitor && !net->has_negative && json_object_size(net->parents);
}

static void add_part(const struct spef *spef, struct buf *out, const char *part)
{
    for (const char *at = json_get_text_or(spef->names, part, part); *at; at++) {
        if (*at == '\\' && at[1])
            buf_putc(out, *++at);
        else
            buf_putc(out, *at == spef->divider   ? '/'
                          : *at == spef->opening ? '['
                          : *at == spef->closing ? ']'
                                                 : *at);
    }
}

static void add_pin(struct spef *spef, char *name, bool is_port)
{
    AUTO_BUF(path);
    char *pin = is_port ? NULL : strrchr(name, spef->delimiter);
    if (pin)
        *pin++ = '\0';
    add_part(spef, &path, name);
    if (pin) {
        buf_putc(&path, '/');
        add_part(spef, &path, pin);
    }
    json_put(spef->net.pins, buf_text(&path), json_integer(1));
}

static void start_net(struct net *net, double total)
{
    json_object_clear(net->pins);
    json_object_clear(net->parents);
    json_array_clear(net->needed);
    *net = (struct net){net->pins, net->needed, net->parents, .has_total = total != 0};
}

static void read_element(struct net *net, char *const *words)
{
    if (net->section == OTHER || !*words[2])
        return;
    bool has_two_nodes = *words[3];
    double value = strtod(words[has_two_nodes ? 3 : 2], NULL);
    net->has_negative |= value < 0;
    net->has_capacitor |= net->section == CAPACITORS;
    if (net->section == RESISTORS)
        join(net, words[1], words[2]);
    else if (!has_two_nodes && value != 0)
        json_array_append_new(net->needed, json_string_nocheck(words[1]));
}

static void read_keyword(struct spef *spef, char *const *words)
{
    struct net *net = &spef->net;
    const char *keyword = words[0] + 1;
    net->section = str_eq(keyword, "CAP") ? CAPACITORS : str_eq(keyword, "RES") ? RESISTORS : OTHER;
    if (str_eq(keyword, "I"))
        json_array_append_new(net->needed, json_string_nocheck(words[1]));
    if (str_eq(keyword, "I") || str_eq(keyword, "P") || str_eq(keyword, "DRIVER") ||
        str_eq(keyword, "RC")) {
        add_pin(spef, words[1], *keyword == 'P');
    } else if (str_eq(keyword, "D_NET")) {
        start_net(net, strtod(words[2], NULL));
    } else if (str_eq(keyword, "END")) {
        json_object_update(spef->connected, is_whole(net) ? net->pins : NULL);
        start_net(net, 0);
    } else if (str_eq(keyword, "DELIMITER")) {
        spef->delimiter = *words[1];
    } else if (str_eq(keyword, "DIVIDER")) {
        spef->divider = *words[1];
    } else if (str_eq(keyword, "BUS_DELIMITER") && *words[1]) {
        spef->opening = *words[1];
        spef->closing = *(words[1][1] ? words[1] + 1 : words[2]);
    } else if (*keyword >= '0' && *keyword <= '9' && !json_get(spef->names, words[0])) {
        json_put_text(spef->names, words[0], words[1]);
    }
}

static void read_line(struct spef *spef, char *line)
{
    static char none[] = "";
    char *words[MOST_WORDS], *rest;
    bool has_ended = false;
    for (size_t i = 0; i < MOST_WORDS; i++) {
        char *word = has_ended ? NULL : strtok_r(i ? NULL : line, " \t\r\n", &rest);
        has_ended = !word || str_starts(word, "//") || str_starts(word, "/*");
        words[i] = has_ended ? none : word;
    }
    if (*words[0] == '*')
        read_keyword(spef, words);
    else
        read_element(&spef->net, words);
}

json_t *command_spef(const struct request *request, struct error *err)
{
    const char *path = json_string_value(json_array_get(request->words, 0));
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    if (!file)
        return FAIL_NULL(err, E_NOT_FOUND, "cannot read %s: %m", path);
    AUTO_JSON json_t *names = json_object(), *pins = json_object(), *needed = json_array(),
                     *parents = json_object();
    struct spef spef = {names, json_object(), ':', '/', '[', ']', {pins, needed, parents}};
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) >= 0;)
        read_line(&spef, line);
    return spef.connected;
}
