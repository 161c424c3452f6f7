# Has no kernel of its own, and uses those of the consumer's installed libraries.
cmake_minimum_required(VERSION 3.20)
project(Downstream CXX)
find_package(Kiln REQUIRED)
include("${MARKERS}/cmake/Markers.cmake")

add_executable(downstream main.cpp)
target_link_libraries(downstream Markers::archive Markers::shared)
