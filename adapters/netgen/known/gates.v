module tiny (a, b, c, y);
  input a, b, c;
  output y;
  wire n;
  nand2 first (.A(a), .B(b), .Y(n));
  nand2 second (.A(n), .B(c), .Y(y));
endmodule
