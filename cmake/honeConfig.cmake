# hone's CMake package: find_package(hone REQUIRED), then
#
#   hone_tune(<target> KERNELS <kernel or spec file> [<name=value>...]...
#             [HEADER <name>] [DEVICES <device>...] [BUDGET <time>] [DATABASE <file>]
#             [MACHINE <name>] [PREFIX <name>] [OPTIONS <option of hone tune>...] [NO_TUNE])
#
# gives <target> a header of tuned functions. docs/headers.md describes the arguments.
#
# The step runs in every build, because hone alone knows all that a result depends on: the spec,
# its sources and their includes, the compiler. When nothing changed it measures nothing and
# leaves the header's time stamp alone, so nothing is compiled again.

cmake_policy(VERSION 3.18)

find_program(HONE_EXECUTABLE hone HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
if(NOT HONE_EXECUTABLE)
  set(hone_FOUND FALSE)
  set(hone_NOT_FOUND_MESSAGE "the program hone was not found; set HONE_EXECUTABLE to its path")
  return()
endif()

function(hone_tune target)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "NO_TUNE" "HEADER;BUDGET;DATABASE;MACHINE;PREFIX" "KERNELS;DEVICES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "hone_tune: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_KERNELS)
    message(FATAL_ERROR "hone_tune: KERNELS must name a kernel or a spec file")
  endif()
  if(NOT arg_HEADER)
    set(arg_HEADER tuned.h)
  endif()
  if(NOT arg_DEVICES)
    set(arg_DEVICES cpu)
  endif()

  set(tune_options ${arg_OPTIONS})
  set(export_options "")
  # These options say which results are meant, so the export has them too. Other machines' results
  # were tuned with options of their own.
  set(shared "db|threads|cache")
  if(arg_MACHINE)
    set(shared "db")
  endif()
  set(before "")
  foreach(word IN LISTS arg_OPTIONS)
    if(word MATCHES "^--(${shared})(=|$)" OR before MATCHES "^--(${shared})$")
      list(APPEND export_options "${word}")
    endif()
    set(before "${word}")
  endforeach()
  if(arg_BUDGET)
    list(APPEND tune_options --budget "${arg_BUDGET}")
  endif()
  if(arg_DATABASE)
    list(APPEND tune_options --db "${arg_DATABASE}")
    list(APPEND export_options --db "${arg_DATABASE}")
  endif()
  if(arg_MACHINE)
    list(APPEND export_options --machine "${arg_MACHINE}")
  endif()
  if(arg_PREFIX)
    list(APPEND export_options --prefix "${arg_PREFIX}")
  endif()

  # A name=value word belongs to the kernel before it. Each request is one list of words.
  set(export_words "")
  set(requests "")
  foreach(word IN LISTS arg_KERNELS)
    if(NOT word MATCHES "^[A-Za-z_][A-Za-z0-9_]*=")
      list(LENGTH requests position)
      if(requests)
        list(APPEND export_words +)
      endif()
      list(APPEND requests request_${position})
      set(request_${position} "${word}")
    elseif(requests)
      list(APPEND request_${position} "${word}")
    else()
      message(FATAL_ERROR "hone_tune: ${word} must follow the kernel that it is for")
    endif()
    list(APPEND export_words "${word}")
  endforeach()

  set(tune_commands "")
  if(NOT arg_NO_TUNE)
    foreach(device IN LISTS arg_DEVICES)
      foreach(request IN LISTS requests)
        list(APPEND tune_commands
          COMMAND "${HONE_EXECUTABLE}" tune ${${request}} --device "${device}" ${tune_options})
      endforeach()
    endforeach()
  endif()

  string(MAKE_C_IDENTIFIER "${target}_${arg_HEADER}" step)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/hone/${target}")
  get_filename_component(header_folder "${folder}/${arg_HEADER}" DIRECTORY)
  file(MAKE_DIRECTORY "${header_folder}")
  add_custom_target(${step}
    ${tune_commands}
    COMMAND "${HONE_EXECUTABLE}" export ${export_words} -o "${folder}/${arg_HEADER}"
      ${export_options}
    BYPRODUCTS "${folder}/${arg_HEADER}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Tuning kernels for ${arg_HEADER}"
    USES_TERMINAL VERBATIM)
  add_dependencies(${target} ${step})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
