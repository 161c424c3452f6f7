find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.4 REQUIRED)

# The target `kiln` is the library.
add_executable(kiln-command binary.cpp cache.cpp compile.cpp devices.cpp main.cpp
  report/html.cpp report/report.cpp report/tables.cpp report/text.cpp)
# Position independence leaves the low addresses free, where a program without it must be mapped.
include(CheckPIESupported)
check_pie_supported(LANGUAGES CXX)
file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(kiln-command PROPERTIES
  OUTPUT_NAME kiln
  POSITION_INDEPENDENT_CODE ON
  INSTALL_RPATH "$ORIGIN/${to_libraries}")
target_include_directories(kiln-command PRIVATE "${PROJECT_SOURCE_DIR}/runtime")
target_compile_definitions(kiln-command PRIVATE
  "KILN_VERSION=\"${PROJECT_VERSION}\"" "KILN_SONAME=\"$<TARGET_SONAME_FILE_NAME:kiln>\"")
target_link_libraries(kiln-command PRIVATE Kiln::kiln CLI11::CLI11 nlohmann_json::nlohmann_json)
# Optimising the parsers of command lines and JSON would only slow the build.
set_source_files_properties(main.cpp report/html.cpp report/report.cpp report/tables.cpp report/text.cpp PROPERTIES COMPILE_OPTIONS -O0)
kiln_strict(kiln-command)

add_executable(Kiln::kiln-command ALIAS kiln-command)
install(TARGETS kiln-command EXPORT KilnTargets)
