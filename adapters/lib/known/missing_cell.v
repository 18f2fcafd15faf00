module tiny (a, y);
  input a;
  output y;
  no_such_cell g (.A(a), .Y(y));
endmodule
