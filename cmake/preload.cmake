# Loaded into every tool, so it binds to no version of the C library: an image may have an older one.
file(GLOB preload_sources CONFIGURE_DEPENDS src/keeper/preload/*.c)
add_library(hacooreads MODULE ${preload_sources} src/keeper/loader.c)
set_target_properties(hacooreads PROPERTIES PREFIX "" OUTPUT_NAME hacoo-reads)
target_compile_options(hacooreads PRIVATE -U_FORTIFY_SOURCE -fno-stack-protector -fvisibility=hidden)
target_link_options(hacooreads PRIVATE -nostdlib)

# Its counterpart for programs that load no library.
file(GLOB launcher_sources CONFIGURE_DEPENDS src/keeper/preload/launcher/*.c)
add_executable(hacoo-reads ${launcher_sources} src/keeper/preload/ask.c src/keeper/loader.c)
target_compile_options(hacoo-reads PRIVATE -ffunction-sections)
target_link_options(hacoo-reads PRIVATE -static -s -Wl,--gc-sections)
add_dependencies(hacoo hacooreads hacoo-reads)

# A program for their tests.
add_executable(static_reader tests/drivers/static_reader.c)
target_link_options(static_reader PRIVATE -static -s)
