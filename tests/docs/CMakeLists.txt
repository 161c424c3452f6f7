foreach(language IN ITEMS cpp cmake)
  add_test(NAME docs.${language}
    COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/check_${language}.py" "${PROJECT_BINARY_DIR}")
endforeach()
