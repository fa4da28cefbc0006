cmake_minimum_required(VERSION 3.25)
project(stoker VERSION 0.1.0 DESCRIPTION "A self-hosted CI runner agent" LANGUAGES C CXX)

option(STOKER_TESTS "Build the tests" OFF)
option(STOKER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STOKER_FUZZ "With STOKER_TESTS and Clang, build the fuzzer in their place" OFF)
option(STOKER_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_SYSTEM_NAME MATCHES "^(Linux|Windows)$")
  message(FATAL_ERROR "stoker builds for Linux and Windows, not for ${CMAKE_SYSTEM_NAME}")
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/packaging/cmake")
include(Compiler)
include(Dependencies)

add_subdirectory(common)
add_subdirectory(platform)
add_subdirectory(service)
add_subdirectory(agent)
add_subdirectory(packaging)

if(STOKER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
