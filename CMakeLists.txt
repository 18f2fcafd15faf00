cmake_minimum_required(VERSION 3.20)
project(hacoo VERSION 0.1.0 LANGUAGES C)

option(HACOO_SANITIZE "Build with ASan and UBSan" OFF)
option(HACOO_WERROR "Treat warnings as errors" OFF)

if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.21) # before that it is unknown, but GCC's default
  set(CMAKE_C_STANDARD 17)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE OPENSSL_API_COMPAT=0x10100000L
                        HACOO_VERSION="${PROJECT_VERSION}")
add_compile_options(-O2 -g -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-missing-field-initializers -Wno-format-nonliteral
                    -Werror=implicit-function-declaration -fstack-protector-strong
                    $<$<BOOL:${HACOO_WERROR}>:-Werror>)
add_link_options(-Wl,--as-needed -Wl,-z,relro)
include_directories(src ${CMAKE_BINARY_DIR}/generated)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET jansson>=2.14 yaml-0.1 libpcre2-8 libcrypto sqlite3
                  libssl libevent_core libevent_extra libevent_openssl expat zlib libseccomp)

# What every target but those that run inside the sandbox is built with.
add_library(common INTERFACE)
target_link_libraries(common INTERFACE PkgConfig::LIBS wslay Threads::Threads ${CMAKE_DL_LIBS} m)
if(HACOO_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(common INTERFACE ${sanitizers} -O1 -fno-omit-frame-pointer)
  target_link_options(common INTERFACE ${sanitizers})
else()
  target_compile_options(common INTERFACE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/src/(design_cli/|sandbox/stub/|keeper/(tclfork|preload)/|(cli|keeper)/main\\.c)")
add_library(objects OBJECT ${sources})
target_link_libraries(objects PUBLIC common)

# Methods and commands register themselves, so hacoo takes every object. Other programs take only
# what they call from this archive.
add_library(core STATIC $<TARGET_OBJECTS:objects>)
target_link_libraries(core PUBLIC common)

add_executable(hacoo src/cli/main.c)
target_link_libraries(hacoo objects)

add_custom_target(layers ALL COMMAND scripts/check_layers.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})

# hacoo finds its data beside its executable, in a build folder as in an installation.
foreach(folder adapters agents examples pdks skills workflows)
  file(CREATE_LINK ${CMAKE_SOURCE_DIR}/${folder} ${CMAKE_BINARY_DIR}/${folder} SYMBOLIC)
endforeach()

file(GLOB parts CONFIGURE_DEPENDS cmake/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
