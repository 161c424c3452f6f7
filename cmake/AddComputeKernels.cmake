include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/CheckArguments.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Flags.cmake")

# add_compute_kernels(<target> SOURCES <files>... [BACKENDS cpu cuda metal] [DEFINES <definitions>...])
function(add_compute_kernels)
  list(POP_FRONT ARGN target)
  _kiln_check_target("${target}")
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;BACKENDS;DEFINES")
  _kiln_check_keywords(${target})
  if(NOT arg_BACKENDS)
    set(arg_BACKENDS cpu cuda)
  endif()
  list(JOIN arg_BACKENDS "," backends)
  string(MAKE_C_IDENTIFIER "${target}" name)

  get_target_property(root ${target} BINARY_DIR)
  string(APPEND root "/${target}.kernels")
  set(folder "${root}")
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(is_multi_config)
    string(APPEND folder "/$<CONFIG>")
  endif()

  get_property(scanned TARGET ${target} PROPERTY KILN_SOURCES)
  if(NOT scanned)
    set_property(TARGET ${target} PROPERTY KILN_FOLDER "${root}")
    file(CONFIGURE OUTPUT "${root}/forbidden/${target}.kernels.hpp" CONTENT
      "#error \"a file in add_compute_kernels may not include the table that is generated from it\"\n")
    _kiln_add_table(${target} ${name} "${folder}")
    _kiln_add_report(${target} "${folder}")
    _kiln_link(${target} ${name})
    _kiln_add_editor_target(${target})
  endif()
  foreach(written IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH written NORMALIZE OUTPUT_VARIABLE source)
    _kiln_check_source("${written}" "${source}")
    list(FIND scanned "${source}" index)
    get_property(earlier TARGET ${target} PROPERTY KILN_SETTINGS_${index})
    if(index EQUAL -1)
      list(LENGTH scanned index)
      list(APPEND scanned "${source}")
      set_property(TARGET ${target} PROPERTY KILN_SETTINGS_${index} "${backends} ${arg_DEFINES}")
      cmake_path(GET source STEM stem)
      string(MAKE_C_IDENTIFIER "${stem}" stem)
      _kiln_add_file(${target} ${name} "${source}" "${folder}/${stem}.${index}" ${backends} "${arg_DEFINES}")
    elseif(NOT earlier STREQUAL "${backends} ${arg_DEFINES}")
      _kiln_refuse("'${target}' already has ${source}, with other BACKENDS or DEFINES. List it in one call only")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY KILN_SOURCES "${scanned}")
endfunction()

# Calls a function when CMake has read all of a directory, with the arguments as they are now.
function(_kiln_defer directory function)
  set(arguments "")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 2 ${last})
    string(APPEND arguments " [==[${ARGV${index}}]==]")
  endforeach()
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${directory}]==] CALL ${function} ${arguments})")
endfunction()

# Calls set_property on generated files, whose paths may hold $<CONFIG>.
function(_kiln_set_output_property target paths)
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "")
    string(REPLACE "$<CONFIG>" "${config}" for_config "${paths}")
    set_property(SOURCE ${for_config} TARGET_DIRECTORY ${target} ${ARGN})
  endforeach()
endfunction()

function(_kiln_add_outputs target)
  target_sources(${target} PRIVATE ${ARGN})
  foreach(property IN ITEMS GENERATED SKIP_UNITY_BUILD_INCLUSION SKIP_AUTOGEN)
    _kiln_set_output_property(${target} "${ARGN}" PROPERTY ${property} ON)
  endforeach()
endfunction()

# The generated file includes a scanned source file, and so is compiled in its place.
function(_kiln_drop_source target source)
  get_target_property(home ${target} SOURCE_DIR)
  get_target_property(listed ${target} SOURCES)
  set(kept "")
  foreach(file IN LISTS listed)
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${home}" NORMALIZE OUTPUT_VARIABLE absolute)
    if(NOT absolute STREQUAL source)
      list(APPEND kept "${file}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES "${kept}")
endfunction()

# Gives a scanned file's flags to all that read it: the generator, the user's compiler and editors.
function(_kiln_share_flags target source is_header stem defines)
  _kiln_write_flags(${target} "${source}" "${stem}.flags" "${defines}")
  foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS)
    get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
    if(own)
      _kiln_set_output_property(${target} "${stem}.cpp" APPEND PROPERTY ${property} "${own}")
    endif()
  endforeach()
  _kiln_show_to_editors(${target} "${source}" ${is_header})
endfunction()

function(_kiln_add_file target name source stem backends defines)
  cmake_path(GET source EXTENSION LAST_ONLY extension)
  string(REGEX REPLACE "^\\." "" extension "${extension}")
  set(is_header 1)
  if(extension IN_LIST CMAKE_CXX_SOURCE_FILE_EXTENSIONS)
    set(is_header 0)
    _kiln_defer("${CMAKE_SOURCE_DIR}" _kiln_drop_source ${target} "${source}")
  endif()
  # Flags that are set after add_compute_kernels count too.
  _kiln_defer("${CMAKE_CURRENT_SOURCE_DIR}" _kiln_share_flags ${target} "${source}" ${is_header} "${stem}" "${defines}")

  cmake_path(GET source FILENAME shown)
  add_custom_command(OUTPUT "${stem}.manifest" "${stem}.o" "${stem}.cpp" "${stem}.json"
    COMMAND Kiln::kiln-gen file "${source}" $<${is_header}:--header> "--name=${name}" "--backends=${backends}"
            "--flags=${stem}.flags" "--output=${stem}" $<$<BOOL:${KILN_DUMP_IR}>:--dump-ir>
    DEPENDS Kiln::kiln-gen "${source}" "${stem}.flags"
    DEPFILE "${stem}.d"
    COMMENT "Generating kernels from ${shown}"
    COMMAND_EXPAND_LISTS VERBATIM)
  _kiln_add_outputs(${target} "${stem}.cpp" "${stem}.o")
  set_property(TARGET ${target} APPEND PROPERTY KILN_MANIFESTS "${stem}.manifest")
  set_property(TARGET ${target} APPEND PROPERTY KILN_REPORTS "${stem}.json")

  get_target_property(type ${target} TYPE)
  if(type MATCHES "SHARED|MODULE")
    # Else the `reference` device could run another library's function of the same name.
    _kiln_set_output_property(${target} "${stem}.cpp" APPEND PROPERTY COMPILE_OPTIONS -fvisibility-inlines-hidden)
  elseif(type STREQUAL "OBJECT_LIBRARY")
    # CMake passes on only those objects of an object library that it has compiled itself.
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:${stem}.o>")
  endif()
endfunction()

function(_kiln_add_table target name folder)
  set(table "${folder}/${target}.kernels")
  set(manifests "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},KILN_MANIFESTS>>")
  add_custom_command(OUTPUT "${table}.cpp"
    BYPRODUCTS "${table}.hpp"
    COMMAND Kiln::kiln-gen table "--name=${name}" "--output=${table}" "${manifests}"
    DEPENDS Kiln::kiln-gen "${manifests}"
    COMMENT "Generating the kernel table of ${target}"
    COMMAND_EXPAND_LISTS VERBATIM)
  _kiln_add_outputs(${target} "${table}.cpp")
  # Only a target of this directory can run its commands.
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_custom_target(_kiln_table_${target} DEPENDS "${table}.cpp")
    add_dependencies(${target} _kiln_table_${target})
  endif()
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()

function(_kiln_add_report target folder)
  if(CMAKE_CROSSCOMPILING OR NOT TARGET Kiln::kiln-command)
    add_custom_target(${target}_kernel_report
      COMMAND "${CMAKE_COMMAND}" -E echo "A report needs a native build, and Kiln built with KILN_BUILD_COMMAND=ON."
      COMMAND "${CMAKE_COMMAND}" -E false VERBATIM)
    return()
  endif()
  set(KILN_REPORT_ARCHITECTURE sm_90 CACHE STRING "The GPU that each <target>_kernel_report gives figures for")
  add_custom_target(${target}_kernel_report
    COMMAND Kiln::kiln-command report --arch "${KILN_REPORT_ARCHITECTURE}" --output "${folder}/report"
            "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},KILN_REPORTS>>"
    COMMAND_EXPAND_LISTS VERBATIM USES_TERMINAL)
  add_dependencies(${target}_kernel_report ${target})
endfunction()

function(_kiln_link target name)
  # Through properties, since target_link_libraries would bind the user to one of its two signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Kiln::kiln)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Kiln::kiln)

  # A linker drops a library that is used only through kernel names, unless it is told not to.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    target_link_options(${target} INTERFACE "LINKER:--undefined=kiln_anchor_${name}")
  elseif(type STREQUAL "SHARED_LIBRARY")
    set(library "$<TARGET_LINKER_FILE:$<TARGET_NAME:${target}>>")
    set(kept "-Xlinker --push-state -Xlinker --no-as-needed \"${library}\" -Xlinker --pop-state")
    # CUDA's device link would choke on it.
    target_link_options(${target} INTERFACE "$<HOST_LINK:SHELL:${kept}>")
  endif()
endfunction()

cmake_policy(POP)
