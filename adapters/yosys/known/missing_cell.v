module tiny (input a, output y);
  no_such_cell g (.A(a), .Y(y));
endmodule
