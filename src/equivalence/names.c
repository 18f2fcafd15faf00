#include "equivalence/names.h"

#include "base/str.h"
#include "design/name_table.h"
#include "equivalence/comparison.h"

#define AMBIGUOUS (-2)

/* One way to look for a name. */
struct rule {
    bool from_instance, to_instance;
    bool is_numbered; /* for names that a tool made up, such as _123_ */
    int suffixes;     /* how many times _reg is taken off */
};

/* The surest come first. A tool adds _reg once more where the name is taken. */
static const struct rule rules[] = {
    {false, false},          {true, true},       {true, false, false, 1}, {true, false},
    {true, false, false, 2}, {true, true, true},
};

static bool is_numbered(const char *name)
{
    return name[0] == '_' && !name[strspn(name, "_0123456789")];
}

/* The last _reg that stands before the indices. */
static bool remove_suffix(struct buf *key)
{
    for (size_t at = key->length; at--;) {
        char *suffix = key->data + at;
        if (str_starts(suffix, "_reg") && !suffix[4 + strspn(suffix + 4, "_0123456789")] &&
            (!suffix[4] || suffix[4] == '_')) {
            memmove(suffix, suffix + 4, strlen(suffix + 4) + 1);
            buf_truncate(key, key->length - 4);
            return true;
        }
    }
    return false;
}

static bool write_key(struct buf *key, const struct label *label, bool is_instance, int suffixes)
{
    AUTO_BUF(name);
    buf_printf(&name, "%s%s", label->scope, label->name);
    /* Yosys's own flows add the cell's type, as in count[3]$_DFFE_PP_. */
    const char *type = label->kind == LABEL_INSTANCE ? strstr(name.data, "$_") : NULL;
    if (type)
        buf_truncate(&name, (size_t)(type - name.data));
    if (label->is_bus)
        buf_printf(&name, "[%d]", label->bit);
    buf_putc(key, is_instance ? 'i' : 'w');
    name_key(key, name.data);
    while (suffixes--)
        if (!remove_suffix(key))
            return false;
    return true;
}

static void index_labels(struct name_table *table, const struct circuit *circuit,
                         const struct reg *const *by_node)
{
    VECTOR_EACH(label, circuit->labels) {
        AUTO_BUF(key);
        if (label->kind == LABEL_PIN || !by_node[lit_node(label->value)])
            continue;
        write_key(&key, label, label->kind == LABEL_INSTANCE, 0);
        struct name_entry *entry = name_table_add(table, circuit->arena, key.data, key.length);
        bool is_free = entry->value == -1 || entry->value == (int)label->value;
        entry->value = is_free ? (int)label->value : AMBIGUOUS;
    }
}

/* An instance's name does not say which way round the value is stored, but a reset does. */
static bool reset_opposite(const struct reg *a, const struct reg *b, struct aig *aig)
{
    lit values[2];
    for (int i = 0; i < 2; i++) {
        const lit *functions = (i ? b : a)->functions;
        if (functions[REG_FORCE] == LIT_FALSE)
            return false;
        lit set = aig_and(aig, functions[REG_FORCE], functions[REG_FORCED]);
        values[i] = set == functions[REG_FORCE] ? LIT_TRUE : set;
    }
    return values[0] <= LIT_TRUE && values[1] == lit_not(values[0]);
}

lit *names_pair_regs(const struct circuit *circuit, const struct circuit *reference)
{
    AUTO_FREE const struct reg **own = circuit_index_regs(circuit);
    AUTO_FREE const struct reg **unpaired = circuit_index_regs(reference);
    AUTO_NAME_TABLE(table);
    index_labels(&table, reference, unpaired);
    lit *pairs = xcalloc(circuit->regs.count + 1, sizeof *pairs);
    for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
        VECTOR_EACH(label, circuit->labels) {
            const struct reg *reg = own[lit_node(label->value)];
            AUTO_BUF(key);
            if (!reg || pairs[reg - circuit->regs.items] || label->kind == LABEL_PIN ||
                rule->from_instance != (label->kind == LABEL_INSTANCE) ||
                rule->is_numbered != is_numbered(label->name) ||
                !write_key(&key, label, rule->to_instance, rule->suffixes))
                continue;
            int found = name_table_find(&table, key.data);
            const struct reg *like = found < 0 ? NULL : unpaired[lit_node((lit)found)];
            if (!like || !reg_is_like(like, reg))
                continue;
            pairs[reg - circuit->regs.items] =
                rule->from_instance ? like->state ^ reset_opposite(reg, like, circuit->aig)
                                    : (lit)found ^ (label->value & 1);
            unpaired[lit_node(like->state)] = NULL;
        }
    return pairs;
}
