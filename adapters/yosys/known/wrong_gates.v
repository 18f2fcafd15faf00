module tiny (clk, a, b, q);
  input clk, a, b;
  output q;
  wire n;
  nor2 g (.A(a), .B(b), .Y(n));
  flop r (.CK(clk), .D(n), .Q(q));
endmodule
