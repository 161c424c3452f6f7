# For CPack: a tarball with everything, and the Debian packages kiln and kiln-dev.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME kiln)
set(CPACK_PACKAGE_FILE_NAME "kiln-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The Kiln developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "C++20 kernels on SIMD lanes and NVIDIA GPUs")
set(CPACK_COMPONENTS_ALL Kiln_Runtime Kiln_Development)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

# dpkg-shlibdeps adds the libraries that Kiln's own files link. These are what users' programs and builds need.
set(CPACK_DEBIAN_KILN_RUNTIME_PACKAGE_NAME kiln)
set(CPACK_DEBIAN_KILN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_KILN_RUNTIME_DESCRIPTION "The runtime, which is all that a finished program needs.")
set(CPACK_DEBIAN_KILN_RUNTIME_PACKAGE_DEPENDS libsleef3)

set(CPACK_DEBIAN_KILN_DEVELOPMENT_PACKAGE_NAME kiln-dev)
set(CPACK_DEBIAN_KILN_DEVELOPMENT_DESCRIPTION "The headers, the generator and the CMake package.")
set(CPACK_DEBIAN_KILN_DEVELOPMENT_PACKAGE_DEPENDS
    "kiln (= ${PROJECT_VERSION}), cmake (>= 3.25), g++ (>= 4:12), libclang-common-19-dev, libllvm19, libsleef-dev")
set(CPACK_DEBIAN_KILN_DEVELOPMENT_PACKAGE_RECOMMENDS "make | ninja-build")

include(CPack)
