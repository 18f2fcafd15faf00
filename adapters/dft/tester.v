// Applies each vector, prints the outputs and pulses the clocks, which the last vector marks.
`timescale 1ns / 1ps
module tester;
    parameter INPUTS = 1, OUTPUTS = 1, CYCLES = 1;
    reg [INPUTS-1:0] vectors[0:CYCLES], stimulus;
    wire [OUTPUTS-1:0] response;
    integer cycle;

    under_test chip (.stimulus(stimulus), .response(response));

    initial begin
        $readmemb("vectors", vectors);
        for (cycle = 0; cycle < CYCLES; cycle = cycle + 1) begin
            #10000 stimulus = vectors[cycle];
            #10000 $display("response %b", response);
            stimulus = vectors[cycle] ^ vectors[CYCLES];
            #10000 stimulus = vectors[cycle];
        end
        $finish;
    end
endmodule

// A probe loads a flip-flop through its data pin, and shows its output. The digits of its name say
// whether it inverts the one and the other.
`define PROBE(NAME, IN, OUT) \
module NAME (input load, value, data, q, output d, shown); \
    assign d = load ? value ^ IN : data, shown = q ^ OUT; \
endmodule
`PROBE(tester_probe_00, 1'b0, 1'b0)
`PROBE(tester_probe_01, 1'b0, 1'b1)
`PROBE(tester_probe_10, 1'b1, 1'b0)
`PROBE(tester_probe_11, 1'b1, 1'b1)
`undef PROBE
