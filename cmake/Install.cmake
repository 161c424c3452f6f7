include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Kiln")

install(TARGETS kiln kiln-gen EXPORT KilnTargets)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/kiln" TYPE INCLUDE)
install(EXPORT KilnTargets NAMESPACE Kiln:: DESTINATION "${package_folder}")

write_basic_package_version_file(KilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  "${CMAKE_CURRENT_LIST_DIR}/KilnConfig.cmake"
  "${CMAKE_CURRENT_LIST_DIR}/AddComputeKernels.cmake"
  "${PROJECT_BINARY_DIR}/KilnConfigVersion.cmake"
  DESTINATION "${package_folder}")
