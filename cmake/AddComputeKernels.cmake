include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.25)

# add_compute_kernels(<target> SOURCES <files>... [BACKENDS cpu cuda metal] [DEFINES <definitions>...])
function(add_compute_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;BACKENDS;DEFINES")
  _kiln_check_arguments("${target}")
  if(NOT arg_BACKENDS)
    set(arg_BACKENDS cpu cuda)
  endif()
  list(JOIN arg_BACKENDS "," backends)
  string(MAKE_C_IDENTIFIER "${target}" name)

  get_target_property(root ${target} BINARY_DIR)
  string(APPEND root "/${target}.kernels")
  file(CONFIGURE OUTPUT "${root}/forbidden/${target}.kernels.hpp" CONTENT
    "#error \"a file in add_compute_kernels may not include the table that is generated from it\"\n")
  set(folder "${root}")
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(is_multi_config)
    string(APPEND folder "/$<CONFIG>")
  endif()

  get_target_property(scanned ${target} KILN_SOURCES)
  if(NOT scanned)
    set(scanned "")
    _kiln_add_table(${target} ${name} "${folder}")
  endif()
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    get_source_file_property(is_generated "${source}" GENERATED)
    if(NOT is_generated AND (NOT EXISTS "${source}" OR IS_DIRECTORY "${source}"))
      message(FATAL_ERROR "add_compute_kernels: there is no file ${source}; correct the path after SOURCES")
    endif()
    if(NOT source IN_LIST scanned)
      list(LENGTH scanned index)
      list(APPEND scanned "${source}")
      cmake_path(GET source STEM stem)
      string(MAKE_C_IDENTIFIER "${stem}" stem)
      _kiln_add_file(${target} ${name} "${source}" "${folder}/${stem}.${index}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY KILN_SOURCES "${scanned}")
endfunction()

function(_kiln_check_arguments target)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "add_compute_kernels: '${target}' is not a target; "
                        "call add_executable or add_library for it first")
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(is_imported ${target} IMPORTED)
  get_target_property(is_alias ${target} ALIASED_TARGET)
  if(is_imported OR is_alias OR NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
    message(FATAL_ERROR "add_compute_kernels: '${target}' compiles nothing itself; "
                        "name an executable or a static, shared, module or object library")
  endif()
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "add_compute_kernels: list the files that hold kernels after SOURCES, as in "
                        "add_compute_kernels(${target} SOURCES kernels.hpp)")
  endif()
  foreach(backend IN LISTS arg_BACKENDS)
    if(NOT backend MATCHES "^(cpu|cuda|metal)$")
      message(FATAL_ERROR "add_compute_kernels: '${backend}' is not a back end; use cpu, cuda or metal")
    endif()
  endforeach()
endfunction()

# Sets a property of generated files, whose paths may hold $<CONFIG>.
function(_kiln_set_output_property target paths property value)
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "")
    string(REPLACE "$<CONFIG>" "${config}" for_config "${paths}")
    set_property(SOURCE ${for_config} TARGET_DIRECTORY ${target} PROPERTY ${property} "${value}")
  endforeach()
endfunction()

function(_kiln_add_outputs target)
  target_sources(${target} PRIVATE ${ARGN})
  foreach(property IN ITEMS GENERATED SKIP_UNITY_BUILD_INCLUSION SKIP_AUTOGEN)
    _kiln_set_output_property(${target} "${ARGN}" ${property} ON)
  endforeach()
endfunction()

# Writes the flags with which the target compiles C++, one on each line.
function(_kiln_write_flags target source path)
  set(lines "-I${root}/forbidden" "SHELL:${CMAKE_CXX_FLAGS}")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${config}" upper)
    list(APPEND lines "$<$<CONFIG:${config}>:SHELL:${CMAKE_CXX_FLAGS_${upper}}>")
  endforeach()
  set(by_property "$<IN_LIST:$<TARGET_PROPERTY:CXX_STANDARD>,23$<SEMICOLON>26>")
  set(by_feature "$<IN_LIST:cxx_std_23,$<TARGET_PROPERTY:COMPILE_FEATURES>>")
  set(extensions "$<TARGET_PROPERTY:CXX_EXTENSIONS>")
  set(dialect "$<IF:$<OR:$<STREQUAL:${extensions},>,$<BOOL:${extensions}>>,gnu,c>")
  list(APPEND lines "-std=${dialect}++$<IF:$<OR:${by_property},${by_feature}>,23,20>")
  if(CMAKE_CROSSCOMPILING)
    list(APPEND lines "--target=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
  endif()
  if(CMAKE_SYSROOT)
    list(APPEND lines "--sysroot=${CMAKE_SYSROOT}")
  endif()
  list(JOIN lines "\n" content)

  get_target_property(home ${target} SOURCE_DIR)
  get_property(directory_COMPILE_DEFINITIONS DIRECTORY "${home}" PROPERTY COMPILE_DEFINITIONS)
  set(prefix_INCLUDE_DIRECTORIES -I)
  set(prefix_COMPILE_DEFINITIONS -D)
  set(prefix_COMPILE_FLAGS SHELL:)
  set(prefix_PRECOMPILE_HEADERS INCLUDE:)
  foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS PRECOMPILE_HEADERS)
    get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
    set(values "$<FILTER:${directory_${property}};$<TARGET_PROPERTY:${property}>;${own},INCLUDE,.>")
    string(APPEND content "\n$<$<BOOL:${values}>:${prefix_${property}}$<JOIN:${values},\n${prefix_${property}}>>")
  endforeach()
  foreach(definition IN LISTS arg_DEFINES)
    string(REGEX REPLACE "^(-D)?(.+)" "\n-D\\2" line "${definition}")
    string(APPEND content "${line}")
  endforeach()
  file(GENERATE OUTPUT "${path}" CONTENT "${content}\n" CONDITION "$<COMPILE_LANGUAGE:CXX>" TARGET ${target})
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

function(_kiln_add_file target name source stem)
  cmake_path(GET source EXTENSION LAST_ONLY extension)
  string(REGEX REPLACE "^\\." "" extension "${extension}")
  set(kind --header)
  if(extension IN_LIST CMAKE_CXX_SOURCE_FILE_EXTENSIONS)
    set(kind "")
    cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
                                             CALL _kiln_drop_source ${target} [==[${source}]==])")
  endif()

  _kiln_write_flags(${target} "${source}" "${stem}.flags")
  cmake_path(GET source FILENAME shown)
  add_custom_command(OUTPUT "${stem}.manifest" "${stem}.o" "${stem}.cpp"
    COMMAND Kiln::kiln-gen file "${source}" ${kind} "--name=${name}" "--backends=${backends}"
            "--flags=${stem}.flags" "--output=${stem}" $<$<BOOL:${KILN_DUMP_IR}>:--dump-ir>
    DEPENDS Kiln::kiln-gen "${source}" "${stem}.flags"
    DEPFILE "${stem}.d"
    COMMENT "Generating kernels from ${shown}"
    COMMAND_EXPAND_LISTS VERBATIM)
  _kiln_add_outputs(${target} "${stem}.cpp" "${stem}.o")
  foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS)
    get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
    if(own)
      _kiln_set_output_property(${target} "${stem}.cpp" ${property} "${own}")
    endif()
  endforeach()
  set_property(TARGET ${target} APPEND PROPERTY KILN_MANIFESTS "${stem}.manifest")

  get_target_property(type ${target} TYPE)
  if(type MATCHES "SHARED|MODULE")
    # Else the `reference` device could run another library's function of the same name.
    get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
    _kiln_set_output_property(${target} "${stem}.cpp" COMPILE_OPTIONS "${own};-fvisibility-inlines-hidden")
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
    add_custom_target(${target}_kernels DEPENDS "${table}.cpp")
    add_dependencies(${target} ${target}_kernels)
  endif()
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # Through properties, since target_link_libraries would bind the user to one of its two signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Kiln::kiln)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Kiln::kiln)

  # A linker drops a library that is used only through kernel names, unless something refers to it.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    target_link_options(${target} INTERFACE "LINKER:--undefined=kiln_anchor_${name}")
  elseif(type STREQUAL "SHARED_LIBRARY")
    file(CONFIGURE OUTPUT "${root}/anchor.cpp" @ONLY CONTENT [=[
extern "C" const char kiln_anchor_@name@;
[[gnu::used, gnu::retain]] static const char* const kiln_keep_@name@ = &kiln_anchor_@name@;
]=])
    target_sources(${target} INTERFACE "$<BUILD_INTERFACE:${root}/anchor.cpp>")
  endif()
endfunction()

cmake_policy(POP)
