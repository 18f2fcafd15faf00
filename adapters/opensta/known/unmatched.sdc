set_false_path -from [get_ports {d no_such_port}]
