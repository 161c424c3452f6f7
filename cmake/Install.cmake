# Kiln_Runtime is what a finished program needs; Kiln_Development is what building one needs besides.
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Kiln")
set(development COMPONENT Kiln_Development)

install(TARGETS kiln EXPORT KilnTargets LIBRARY NAMELINK_COMPONENT Kiln_Development)
install(EXPORT KilnTargets NAMESPACE Kiln:: DESTINATION "${package_folder}" ${development})
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/kiln" TYPE INCLUDE ${development})

# An export of its own, which a project that cross-compiles leaves out.
if(TARGET kiln-gen)
  install(TARGETS kiln-gen EXPORT KilnGenerator ${development})
  install(EXPORT KilnGenerator NAMESPACE Kiln:: DESTINATION "${package_folder}" ${development})
endif()

write_basic_package_version_file(KilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/KilnConfigVersion.cmake" DESTINATION "${package_folder}" ${development})
install(DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/" DESTINATION "${package_folder}" ${development}
        PATTERN Install.cmake EXCLUDE PATTERN Package.cmake EXCLUDE)
