/* Names, and the copy of a file that timers can read. */
#include "base/str.h"
#include "design/verilog.h"

#include <ctype.h>

/* Of Verilog and of SystemVerilog, each between blanks. */
static const char keywords[] =
    " accept_on alias always always_comb always_ff always_latch and assert assign assume automatic"
    " before begin bind bins binsof bit break buf bufif0 bufif1 byte case casex casez cell chandle"
    " checker class clocking cmos config const constraint context continue cover covergroup"
    " coverpoint cross deassign default defparam design disable dist do edge else end endcase"
    " endchecker endclass endclocking endconfig endfunction endgenerate endgroup endinterface"
    " endmodule endpackage endprimitive endprogram endproperty endsequence endspecify endtable"
    " endtask enum event eventually expect export extends extern final first_match for force"
    " foreach forever fork forkjoin function generate genvar global highz0 highz1 if iff ifnone"
    " ignore_bins illegal_bins implements implies import incdir include initial inout input inside"
    " instance int integer interconnect interface intersect join join_any join_none large let"
    " liblist library local localparam logic longint macromodule matches medium modport module"
    " nand negedge nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or output"
    " package packed parameter pmos posedge primitive priority program property protected pull0"
    " pull1 pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase"
    " randsequence rcmos real realtime ref reg reject_on release repeat restrict return rnmos"
    " rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared"
    " sequence shortint shortreal showcancelled signed small soft solve specify specparam static"
    " string strong strong0 strong1 struct super supply0 supply1 sync_accept_on sync_reject_on"
    " table tagged task this throughout time timeprecision timeunit tran tranif0 tranif1 tri tri0"
    " tri1 triand trior trireg type typedef union unique unique0 unsigned until until_with untyped"
    " use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while wildcard"
    " wire with within wor xnor xor ";

static bool is_keyword(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz_01");
    if (name[length] || !islower((unsigned char)*name))
        return false;
    for (const char *at = keywords; (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

void verilog_write_name(struct buf *out, const char *name)
{
    bool is_plain = (isalpha((unsigned char)*name) || *name == '_') && !is_keyword(name);
    for (const char *at = name; *at && is_plain; at++)
        is_plain = isalnum((unsigned char)*at) || *at == '_' || *at == '$';
    if (is_plain)
        buf_puts(out, name);
    else
        buf_printf(out, "\\%s ", name);
}

static void write_bit(struct buf *out, const struct verilog_module *module,
                      const struct verilog_term *bit)
{
    if (bit->wire < 0) {
        buf_printf(out, "1'b%c", "x01"[bit->wire - VERILOG_UNKNOWN]);
        return;
    }
    verilog_write_name(out, module->wires[bit->wire].name);
    if (module->wires[bit->wire].is_bus)
        buf_printf(out, "[%d]", bit->left);
}

static void write_bitwise(struct buf *out, const struct verilog_module *module,
                          const struct verilog_assignment *assignment)
{
    int width = verilog_width(module, assignment->target);
    AUTO_FREE struct verilog_term *bits = xcalloc(2 * (size_t)width, sizeof *bits);
    verilog_expand(module, assignment->target, bits, width);
    verilog_expand(module, assignment->source, bits + width, width);
    for (int i = 0; i < width; i++) {
        buf_puts(out, "assign ");
        write_bit(out, module, &bits[i]);
        buf_puts(out, " = ");
        write_bit(out, module, &bits[width + i]);
        buf_puts(out, "; ");
    }
}

void verilog_write_plain(struct buf *out, const struct verilog_file *file)
{
    const char *at = file->text;
    for (int i = 0; i < file->span_count; i++) {
        const struct verilog_span *span = &file->spans[i];
        if (span->module && span->module->fault)
            continue;
        buf_add(out, at, (size_t)(span->start - at));
        buf_putc(out, ' ');
        for (int k = 0; span->module && k < span->assignment_count; k++)
            write_bitwise(out, span->module,
                          &span->module->assignments[span->first_assignment + k]);
        for (at = span->start; at < span->end; at++)
            if (*at == '\n')
                buf_putc(out, '\n');
    }
    buf_puts(out, at);
}
