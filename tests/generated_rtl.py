"""Seeded Verilog that mixes what synthesis tends to misread: z, x, sign, widths, memories, resets,
latches, order and two-state types. The module is `t`, as tests/simulating.py drives it."""

import random

WIDTH = 8
BINARY = "+ - & | ^ ~^ << >> <<< >>> == != < <= > >= && || === !==".split()
DIVISORS = ["3'd3", "-3'sd2", "4'sd4", "$signed({b[1:0], 1'b1})", "{b[1:0], 1'b1}"]


class Generator:
    def __init__(self, seed, is_systemverilog=False):
        self.random = random.Random(seed)
        self.is_systemverilog = is_systemverilog
        self.signals = {"a": (7, 0), "b": (7, 0)}
        self.lines = []
        # A port that floats makes any proof unknown, which would hide other faults.
        self.may_float = seed % 3 == 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def constant(self):
        width = self.random.randint(1, 9)
        value = self.random.getrandbits(width)
        return self.pick(f"{width}'d{value}", f"{width}'sh{value:x}", str(value), f"(-{value})")

    def leaf(self, names):
        name = self.random.choice(names)
        left, right = self.signals[name]
        ends = sorted(self.random.randint(*sorted((left, right))) for _ in "12")
        ends = ends[::-1] if left > right else ends
        part, bit = f"{name}[{ends[0]}:{ends[1]}]", f"{name}[{ends[0]}]"
        return self.pick(name, name, name, part, bit, self.constant())

    def sized(self, names):
        leaf = self.leaf(names)
        return leaf if leaf[0].isalpha() else "2'b10"

    def expression(self, depth=2, names=None):
        names = names or list(self.signals)
        if not depth:
            return self.leaf(names)
        x, y, z = (self.expression(self.random.randrange(depth), names) for _ in "xyz")
        operator = self.random.choice(BINARY)
        if operator in ("<<", ">>", "<<<", ">>>"):
            y = self.pick("b[2:0]", "$signed(a[1:0])", "3", "a[3:0]")
        return self.pick(
            *[f"({x} {operator} {y})"] * 5,
            f"({x} ? {y} : {z})",
            f"({self.pick('-', '~', '!', '&', '|', '^')}({x}))",
            f"{self.pick('$signed', '$unsigned')}({x})",
            f"{{{self.sized(names)}, {{2{{{self.sized(names)}}}}}}}",
            f"{self.pick('a', 'b')}[a[1:0] {self.pick('+: 3', '+ 3 -: 2')}]",
        )

    def declare(self, kind):
        name, width = f"s{len(self.lines)}", self.random.randint(1, 10)
        low = self.pick(0, 0, 0, 2)
        bounds = (low + width - 1, low)[:: self.pick(1, 1, 1, -1)]
        self.lines.append(f"{kind} {self.pick('', 'signed')} [{bounds[0]}:{bounds[1]}] {name};")
        return name, bounds

    def case(self, name, assign):
        keyword = self.pick("case", "casez", "casex")
        digits = self.pick("01", "01", "01?", "01x")
        items = [
            f"3'b{''.join(self.random.choices(digits, k=3))}: {name} {assign} {self.expression()};"
            for _ in range(3)
        ]
        items.append(f"{self.constant()}: {name} {assign} {self.expression()};")
        subject = self.pick("a[2:0]", "b[7:5]", "$signed(a[2:0])", "a[1:0] + b[1:0]")
        pragma = self.pick("", "", "// synopsys parallel_case", "// synopsys full_case")
        return f"{keyword} ({subject}) {pragma}\n" + "\n".join(items) + "\nendcase"

    def wire(self):
        name, bounds = self.declare("wire")
        return name, bounds, f"assign {name} = {self.expression(3)};"

    def product(self):
        """Apart from the other operators, since at 32 bits these make very many gates."""
        name, bounds = self.declare("wire")
        left = self.pick("a[3:0]", "$signed(a[3:0])", "-3'sd2", "2'd2")
        right = f"{self.pick('*', '/', '%')} {self.random.choice(DIVISORS)}"
        power = self.pick("** 2'd3", "** 3'sd2")
        return name, bounds, f"assign {name} = {left} {self.pick(right, right, power)};"

    def logic(self):
        name, bounds = self.declare("reg")
        body = f"{name} = a ^ {self.expression()};\n{self.case(name, '=')}"
        return name, bounds, f"always @* begin {body} end"

    def unordered(self):
        """Reads a variable, perhaps before it is set."""
        early, _ = self.declare("reg")
        name, bounds = self.declare("reg")
        steps = [f"{early} = b ^ {self.expression(1)};", f"{name} = a ^ {early};"]
        self.random.shuffle(steps)
        return name, bounds, f"always @* begin {' '.join(steps)} end"

    def call(self):
        name, bounds = self.declare("wire")
        function = f"function [7:0] {name}_f(input [7:0] v); {name}_f = v + {self.pick('v', 'b')};"
        return name, bounds, f"{function} endfunction assign {name} = {name}_f(a);"

    def decided_by_x(self):
        name, bounds = self.declare("reg")
        value = self.pick("a[7] ? b[1:0] : 2'bx", "{a[7] ? 1'bx : b[0], b[1]}", "b[a[3:0]]")
        source = self.pick(
            f"wire [1:0] {name}_x = {value};",
            f"reg [1:0] {name}_x; always @(posedge clk) {name}_x <= {value};",
        )
        test = self.pick("{}", "!{}", "{} == 0", "{} < 2", "a[7] && !{}", "~{} & a[1:0]")
        branch = self.pick(
            f"if ({test.format(f'{name}_x')}) {name} = a; else {name} = b;",
            f"{self.pick('case', 'casez', 'casex')} ({name}_x) 1: {name} = a; 0: {name} = ~a;"
            f" default: {name} = b; endcase",
        )
        return name, bounds, f"{source} always @* {branch}"

    def two_state(self):
        name, bounds = self.declare("bit")
        step = f"{name} <= {self.pick('', 'rst ? 0 : ')}{name} + a;"
        return name, bounds, f"always @(posedge clk) {step}"

    def register(self):
        name, bounds = self.declare("reg")
        events = self.pick("posedge clk", "negedge clk", "posedge clk or posedge rst")
        self.signals[name] = bounds
        step = f"if ({self.expression(1)}) {name} <= {self.expression()};"
        step = self.pick(step, self.case(name, "<="))
        reset = f"if (rst) {name} <= {self.constant()};"
        return name, bounds, f"always @({events}) {reset} else {step}"

    def latch(self):
        name, bounds = self.declare("reg")
        value = self.expression(names=["a"])
        return name, bounds, f"always @* if (clk) {name} = a ^ {value};"

    def bus(self):
        name, (left, right) = self.declare("wire")
        off, bit = f"{abs(left - right) + 1}'bz", self.random.randrange(WIDTH)
        values = [f"{{10{{{self.sized(list(self.signals))}}}}}" for _ in "12"]
        wide = "{100{1'bz}}"
        drivers = (
            f"a[{bit}] ? {values[0]} : {off}",
            f"a[{bit}] ? {self.pick(off, wide)} : {values[1]}",
        )
        return name, (left, right), " ".join(f"assign {name} = {driver};" for driver in drivers)

    def memory(self):
        name, bounds = self.declare("wire")
        first, words = self.pick(0, 0, 1, 4), self.pick(2, 3, 4)
        address = self.pick("a[1:0]", "a[2:0]", "b[3:0]", "$signed(a[2:0])", "$signed(a[2:0]) + 1")
        part = self.pick("", "", "[2:1]", "[b[7]]")
        clear = " ".join(f"{name}_m[{first + word}] <= {word};" for word in range(words))
        read = f"{name}_m[{first} + b[2:1] % {words}]"
        return (
            name,
            bounds,
            (
                f"reg {self.pick('', 'signed')} [3:0] {name}_m[{first}:{first + words - 1}];\n"
                f"always @(posedge clk) if (rst) begin {clear} end\n"
                f"else {name}_m[{address}]{part} <= {self.expression()};\nassign {name} = {read};"
            ),
        )

    def output(self, bit):
        name = self.random.choice(list(self.signals)[2:])
        value = self.pick(f"^{name}", f"^({name} + 12'sd0)", f"^({name} ^ {self.expression()})")
        off = self.pick("1'bz", "1'bz", "'bz", "1'bx", "(b[0] ? 1'bz : 0)")
        off = off if self.may_float else "1'bx"
        switch = f"a[{self.random.randrange(WIDTH)}]"
        ways = [value] * 8 + [f"{switch} ? {value} : {off}", f"{switch} ? {off} : 0"]
        return f"assign y[{bit}] = {self.random.choice(ways)};"

    def module(self):
        kinds = (
            [self.wire] * 3
            + [self.logic, self.register] * 2
            + [self.product, self.bus, self.memory]
        )
        makers = self.random.choices(kinds, k=4)
        # Each of these may keep a proof from passing, which would hide other faults.
        self.has_trap = self.random.random() < 0.3
        if self.has_trap:
            two_state = [self.two_state] * self.is_systemverilog
            makers[-1] = self.pick(self.unordered, self.call, *[self.decided_by_x] * 2, *two_state)
        for make in makers:
            name, bounds, text = make()
            self.lines.append(text)
            self.signals[name] = bounds
        # What a latch holds would race the clock's edge into a register, so it comes last.
        if self.random.random() < 0.3:
            name, bounds, text = self.latch()
            self.lines.append(text)
            self.signals[name] = bounds
        self.lines += [self.output(bit) for bit in range(WIDTH)]
        header = "module t(input clk, rst, input [7:0] a, b, output [7:0] y);"
        return "\n".join([header, *self.lines, "endmodule\n"])
