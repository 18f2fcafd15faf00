"""Faults, by the kind of file. Each takes a text and a random generator, and gives the text with
one fault in it, or unchanged if it has no place for that fault."""

import re

from sabotaging.designs import CONNECTION, INSTANCE, OUTPUT_PINS, groups

NUMBER = r"-?\d+\.?\d*(?:e-?\d+)?"


def edit(pattern, *replacements):
    """Changes one match. A replacement is a template, or a function of match and generator."""

    def fault(text, chance):
        matches = list(re.finditer(pattern, text, re.M))
        if not matches:
            return text
        match, new = chance.choice(matches), chance.choice(replacements)
        new = new(match, chance) if callable(new) else match.expand(new)
        return text[: match.start()] + new + text[match.end() :]

    return fault


def scaled(text, factor):
    return re.sub(NUMBER, lambda number: f"{float(number[0]) * factor:.6g}", text)


def cut_off(text, chance):
    return text[: text.rindex("\n", 0, chance.randrange(len(text) // 2, len(text) - 9))] + "\n"


RTL = {
    "operator": edit(r" [-+*&|] (?=[a-z(])", " + ", " - ", " ^ ", " & "),
    "comparison": edit(r"(?<=\(a) [<>] ", " <= ", " >= ", " == ", " < "),
    "condition": edit(r"if ?\((?=[a-z])", "if (!", "if (1 || "),
    "constant": edit(r"(<?= )('b0|0|1'b[01]|\{\w+\{1'b0\}\});", r"\g<1>1;", r"\g<1>2;"),
    "signedness": edit(r"\bsigned ", ""),
    "clock edge": edit("posedge clk", "negedge clk"),
    "misspelt clock": edit("posedge clk", "posedge clck"),
    "other clock": edit("posedge clk", "posedge en"),
    "synchronous reset": edit(" or negedge nreset", ""),
    "no driver": edit(r"assign [^;]*;", ""),
    "three-state": edit(r"(assign (?:out|z|data_out)\b[^=]*=)([^;]*);", r"\1 |(\2) ? (\2) : 'bz;"),
    "lost register": edit(r"(\w+(?:\[[^\]]*\])?)\s+<= ([^;]*);", r"\1 <= \1;"),
    "lost default": edit(r"\b(out|hit) = \S+0\}*;", ";"),
}


def any_net(match, chance):
    return f".{match[1]}({chance.choice(CONNECTION.findall(match.string))[1]})"


def swap_inputs(match, chance):
    inputs = [pair for pair in CONNECTION.findall(match[0]) if pair[0] not in OUTPUT_PINS]
    if len(inputs) < 2:
        return match[0]
    (first, _), (second, _) = chance.sample(inputs, 2)
    other = {first: second, second: first}
    return CONNECTION.sub(lambda pin: f".{other.get(pin[1], pin[1])}({pin[2]})", match[0])


def second_driver(match, chance):
    nets = [net for pin, net in CONNECTION.findall(match.string) if pin in OUTPUT_PINS]
    return f"  INVX1 extra (.A({chance.choice(nets)}), .Y({chance.choice(nets)}));\nendmodule"


INPUT = r"\.([ABCDRS])\(([^()]+)\)"
NETLIST = {
    "other gate": edit(r"^  (NAND|NOR|XOR|AND|OR)2X\d", "  NAND2X1", "  NOR2X1", "  XOR2X1"),
    "inversion": edit(r"^  INVX\d", "  BUFX2"),
    "clock edge": edit("DFFPOSX1", "DFFNEGX1"),
    "latch": edit("DFFPOSX1", "LATCH"),
    "stopped clock": edit(r"\.CLK\(clk\)", ".CLK(1'b0)", ".CLK()"),
    "other clock": edit(r"\.(CLK)\(clk\)", any_net),
    "other net": edit(INPUT, any_net),
    "tied input": edit(INPUT, r".\1(1'b0)", r".\1(1'b1)"),
    "open input": edit(INPUT, r".\1()"),
    "swapped inputs": edit(f"(?s){INSTANCE.pattern}", swap_inputs),
    "lost cell": edit(f"(?s){INSTANCE.pattern}", ""),
    "second driver": edit("^endmodule", second_driver),
}

DELAY = r"^(set_\w+put_delay) 1 (.*)\n"
SDC = {
    "short period": edit(r"(?<=-period )\S+", lambda m, c: scaled(m[0], c.uniform(0.6, 0.97))),
    "no clock": edit(r"^create_clock.*\n", ""),
    "clock on no port": edit(r" \[get_ports clk\]", "", " [get_ports clck]"),
    "short pulse": edit(r"-period \S+", r"\g<0> -waveform {0 0.01}"),
    "uncertainty": edit(r"(?<=uncertainty )\S+", "0.3", "-hold 1.2", "-setup 0.4"),
    "lost delay": edit(DELAY, ""),
    "one-sided delay": edit(DELAY, r"\1 -min 1 \2\n", r"\1 -max 1 \2\n"),
    "late port": edit(DELAY, r"\1 1.3 \2\n", r"\1 2.5 \2\n"),
    "early port": edit(DELAY, r"\1 -max 1 \2\n\1 -min -2.5 \2\n"),
    "misspelt port": edit(r"get_ports \{", "get_ports {x"),
    "misspelt clock": edit("-clock clk", "-clock clck"),
    "misspelt command": edit("^set_(in|out)put_delay", r"set_\1put_dleay"),
    "heavy load": edit(r"(?<=set_load )\S+", "0.4", "3", "300"),
    "transition limit": edit(r"\Z", "set_max_transition 0.02 [current_design]\n"),
    "cut off": cut_off,
}

NET = r"(?s)^\*D_NET (\S+) .*?\*END\n"


def long_wire(match, chance):
    factor = chance.choice([30, 300, 3000])
    return re.sub(
        r"(?m) 0\.\d+$|(?<=\S) [\d.]+(?=\n\*CONN)", lambda m: scaled(m[0], factor), match[0]
    )


def lose_pin(match, chance):
    pins = re.findall(r"\*I (\S+) I", match[0]) or ["none"]
    return re.sub(rf"(?m)^.* {chance.choice(pins)} .*\n", "", match[0])


SPEF = {
    "long wire": edit(NET, long_wire),
    "bad via": edit(r" 10$", " 50000", " 2000000"),
    "lost net": edit(NET, ""),
    "empty net": edit(NET, r"*D_NET \1 0\n*END\n"),
    "lost pin": edit(NET, lose_pin),
    "other net's name": edit(r"(?<=D_NET )\S+", "absent"),
    "other instance": edit(r"(?<=\*I )\w+", "absent"),
    "wrong unit": edit("C_UNIT 1 FF", "C_UNIT 1 PF", "C_UNIT 100 FF"),
    "cut off": cut_off,
}


def in_group(kind, change):
    def fault(text, chance):
        found = list(groups(text, kind))
        if not found:
            return text
        _, start, end = chance.choice(found)
        return text[:start] + change(text[start:end], chance) + text[end:]

    return fault


def slower(tables):
    def change(cell, chance):
        factor = chance.choice([2, 5, 30])
        values = rf"(?s)((?:{tables}) *\(.*?values *\()([^)]*)"
        return re.sub(values, lambda table: table[1] + scaled(table[2], factor), cell)

    return change


def lose(text, chance):
    return ""


# Of the text of one cell that the design uses.
LIBRARY = {
    "slow cell": slower("cell_rise|cell_fall"),
    "slow edges": slower("rise_transition|fall_transition"),
    "long checks": slower("rise_constraint|fall_constraint"),
    "heavy pin": edit(
        r"(?s)\b(capacitance *:[^}]*?)(?=\w+ *\(|\})", lambda m, c: scaled(m[0], 300)
    ),
    "transition limit": edit(r"direction *: *\"?output\"? *;", r"\g<0> max_transition : 0.001;"),
    "lost cell": lose,
    "lost pin": in_group("pin", lose),
    "lost arc": in_group("timing", lose),
    "lost table": in_group("(?:cell_rise|cell_fall|rise_constraint|fall_constraint)", lose),
    "unclosed group": edit(r"\}\Z", ""),
}

ROUTED = r"^- (\S+)\s+(\( [^;]*?)\+ ROUTED[^;]*;"
WIRE = r"(metal[23]) \( (-?\d+) (-?\d+) \) \( \* (-?\d+) \)"
PLACED = r"^(- \S+ )(?!FILL)(\w+ \+ PLACED \( )(-?\d+)( -?\d+ \) )(\w+)"


def add_wire(width, route):
    def fault(text, chance):
        layer, *numbers = chance.choice(re.findall(WIRE, text))
        net = f"- planted + ROUTED {layer} {width} {route(*map(int, numbers))} ;\n"
        head = r"SPECIALNETS (\d+) ;\n"
        return re.sub(head, lambda m: f"SPECIALNETS {int(m[1]) + 1} ;\n{net}", text)

    return fault


def swap_ports(text, chance):
    places = list(re.finditer(r"(?m)^- (?!vdd|gnd)\S+ \+ NET [^\n]*\n([^;]*);", text))
    first, second = sorted(chance.sample(places, 2), key=re.Match.start)
    between = text[first.end(1) : second.start(1)]
    return text[: first.start(1)] + second[1] + between + first[1] + text[second.end(1) :]


LAYOUT = {
    "thin wire": add_wire(10, lambda x, y, end: f"( {x - 9000} {y} ) ( * {y + 500} )"),
    "near wire": add_wire(30, lambda x, y, end: f"( {x + 45} {y} ) ( * {end} )"),
    "short": add_wire(30, lambda x, y, end: f"( {x - 320} {y} ) ( {x + 320} * )"),
    "unrouted net": edit(ROUTED, r"- \1 \2;"),
    "lost via": edit(r" M[23]_M[12]\b(?= *$)", ""),
    "moved cell": edit(PLACED, lambda m, c: f"{m[1]}{m[2]}{int(m[3]) + 80}{m[4]}{m[5]}"),
    "flipped cell": edit(
        PLACED, lambda m, c: m[0][: -len(m[5])] + c.choice(["N", "S", "FN", "FS"])
    ),
    "other cell": edit(r"(?<= )(NAND2X1|NOR2X1|INVX1)(?= \+)", "NAND2X1", "NOR2X1", "INVX2"),
    "swapped ports": swap_ports,
}
