# What adapters run to read design data. It is static, so that it runs in any container image, and
# the linker drops the parts of base/ that need other libraries.
file(GLOB_RECURSE design_sources CONFIGURE_DEPENDS src/design/*.c src/atpg/*.c
     src/optimize/*.c src/equivalence/*.c src/design_cli/*.c)
set(design_base buf capture clock error fs json mem process str tcl_data verdict)
list(TRANSFORM design_base REPLACE ".+" "src/base/\\0.c")
add_executable(hacoo-design ${design_sources} ${design_base} src/keeper/preload/ask.c
               src/keeper/preload/static/wrappers.c)
target_compile_options(hacoo-design PRIVATE -ffunction-sections -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
target_link_options(hacoo-design PRIVATE -static -s -Wl,--gc-sections
                    -Wl,--wrap=open,--wrap=open64,--wrap=fopen,--wrap=fopen64,--wrap=stat,--wrap=access)
target_link_libraries(hacoo-design jansson z m Threads::Threads)
add_dependencies(hacoo hacoo-design)
