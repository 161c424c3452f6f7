# Added by _kiln_add_editor_target. In a directory of its own, a header can be marked as a source file
# without the user's target compiling it too.
cmake_policy(VERSION 3.25)
add_library(_kiln_editor_${target} OBJECT)
_kiln_standard_flag(${target} standard)
set_target_properties(_kiln_editor_${target} PROPERTIES
  EXPORT_COMPILE_COMMANDS ON
  UNITY_BUILD OFF
  INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>"
  COMPILE_DEFINITIONS "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>"
  COMPILE_OPTIONS "${standard};$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>")
