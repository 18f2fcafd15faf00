module tiny (clk, d, q);
  input clk, d;
  output q;
  wire a, b;
  flop first (.CK(clk), .D(d), .Q(a));
  inv g (.A(a), .Y(b));
  flop second (.CK(clk), .D(b), .Q(q));
endmodule
