# hacoo finds everything beside its real executable, so all of that goes to PREFIX/lib/hacoo, and
# the usual places get links. The component `program` is what a wheel carries.
set(own lib/hacoo)
file(CREATE_LINK ${CMAKE_SOURCE_DIR}/sdk ${CMAKE_BINARY_DIR}/sdk SYMBOLIC)

set(generated ${CMAKE_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/hacoo.1 ${generated}/hacoo.bash ${generated}/_hacoo
  COMMAND hacoo manual > ${generated}/hacoo.1
  COMMAND hacoo completion bash > ${generated}/hacoo.bash
  COMMAND hacoo completion zsh > ${generated}/_hacoo
  DEPENDS hacoo)
add_custom_target(manuals ALL DEPENDS ${generated}/hacoo.1)

function(install_link target link)
  get_filename_component(folder ${link} DIRECTORY)
  file(MAKE_DIRECTORY ${generated}/links/${folder})
  file(CREATE_LINK ${target} ${generated}/links/${link} SYMBOLIC)
  install(FILES ${generated}/links/${link} DESTINATION ${folder} COMPONENT system)
endfunction()

# The data is whatever the build links from the sources into its folder, wherever it does that.
function(install_program)
  install(TARGETS hacoo hacoo-keeper hacoo-stub hacoo-design hacoo-reads hacoofork hacooreads
          DESTINATION ${own} COMPONENT program)
  install(TARGETS libhacoo DESTINATION ${own} COMPONENT system)
  file(GLOB names RELATIVE ${CMAKE_BINARY_DIR} ${CMAKE_BINARY_DIR}/*)
  foreach(name ${names})
    if(IS_SYMLINK ${CMAKE_BINARY_DIR}/${name} AND IS_DIRECTORY ${CMAKE_SOURCE_DIR}/${name})
      install(DIRECTORY ${name} DESTINATION ${own} COMPONENT program
              REGEX "/(__pycache__|node_modules|sdk/c/(.*\\.(c|in|map)))$" EXCLUDE)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL install_program)

install_link(../${own}/hacoo bin/hacoo)
install_link(../${own}/hacoo bin/veriagent)
install_link(../${own}/sdk/c/hacoo.h include/hacoo.h)
install_link(../hacoo/sdk/tcl lib/tcltk/hacoo)
install(FILES ${generated}/hacoo.pc DESTINATION lib/pkgconfig COMPONENT system)
install(FILES ${generated}/hacoo.1 DESTINATION share/man/man1 COMPONENT system)
install(FILES ${generated}/hacoo.bash RENAME hacoo DESTINATION share/bash-completion/completions
        COMPONENT system)
install(FILES ${generated}/_hacoo DESTINATION share/zsh/site-functions COMPONENT system)
install(DIRECTORY docs/ DESTINATION share/doc/hacoo COMPONENT system)
