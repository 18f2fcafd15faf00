# Loaded into every tool, so it binds to no version of the C library: an image may have an older one.
file(GLOB preload_sources CONFIGURE_DEPENDS src/keeper/preload/*.c)
add_library(hacooreads MODULE ${preload_sources})
target_compile_options(hacooreads PRIVATE -U_FORTIFY_SOURCE -fno-stack-protector -fvisibility=hidden)
target_link_options(hacooreads PRIVATE -nostdlib)
add_dependencies(hacoo hacooreads)
