if(CMAKE_CROSSCOMPILING AND EXISTS /usr/src/googletest) # Debian ships its source for this.
  set(INSTALL_GTEST OFF)
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL SYSTEM)
  foreach(library gtest gmock gmock_main)
    target_compile_options(${library} PRIVATE -w)
  endforeach()
else()
  find_package(GTest CONFIG REQUIRED)
endif()
include(GoogleTest)

stoker_library(test_support
  SOURCES support/files.cpp
  USES stoker_platform GTest::gmock)

function(stoker_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;WINDOWS;USES")
  add_executable(${name} ${arg_SOURCES} "$<$<PLATFORM_ID:Windows>:${arg_WINDOWS}>")
  target_link_libraries(${name} PRIVATE ${arg_USES} stoker_test_support GTest::gmock_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

stoker_test(unit_tests
  SOURCES
    cli/secrets_file_test.cpp
    common/http_test.cpp common/text_test.cpp common/yaml_test.cpp
    expression/expression_test.cpp
    journal/journal_test.cpp journal/mask_hints_test.cpp journal/masking_test.cpp
    platform/files_test.cpp
    queue/github_test.cpp
    worker/hash_files_test.cpp worker/parsing_test.cpp
    workflow/planner_test.cpp workflow/reader_test.cpp
  USES stoker_cli)

# Apart, because it replaces the allocator.
stoker_test(allocation_test SOURCES worker/allocation_test.cpp USES stoker_worker)

stoker_test(e2e_tests
  SOURCES
    e2e/harness.cpp e2e/program.cpp
    e2e/actions_test.cpp e2e/builtin_test.cpp e2e/command_line_test.cpp e2e/daemon_test.cpp
    e2e/doctor_test.cpp e2e/output_test.cpp e2e/processes_test.cpp e2e/steps_test.cpp e2e/workflows_test.cpp
    e2e/github/fake_github.cpp e2e/github/http_client_test.cpp e2e/github/jobs_test.cpp
    e2e/github/listening_test.cpp e2e/github/registration_test.cpp
  WINDOWS e2e/windows/processes_test.cpp e2e/windows/service_test.cpp e2e/windows/steps_test.cpp
  USES stoker_job)
set_source_files_properties(e2e/github/fake_github.cpp PROPERTIES
                            COMPILE_DEFINITIONS STOKER_TESTS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(e2e_tests stoker puppet)

add_executable(puppet e2e/puppet.cpp)
target_link_libraries(puppet PRIVATE stoker_platform)
set_target_properties(puppet PROPERTIES RUNTIME_OUTPUT_DIRECTORY tools)

if(WIN32)
  add_custom_command(TARGET puppet POST_BUILD COMMAND "${CMAKE_COMMAND}" -E copy tools/puppet.exe tools/sleep.exe)
  if(MINGW) # A service has no PATH of ours to find them on.
    file(GLOB libraries "$ENV{WINDOWS_PREFIX}/bin/*.dll")
    list(FILTER libraries EXCLUDE REGEX "/(api-ms-|ucrtbase)[^/]*$")
    file(COPY ${libraries} DESTINATION "${PROJECT_BINARY_DIR}")
  endif()
  return()
endif()

add_test(NAME Demo COMMAND "${PROJECT_SOURCE_DIR}/examples/demo.sh" $<TARGET_FILE:stoker>)
set_tests_properties(Demo PROPERTIES PASS_REGULAR_EXPRESSION
  "Ran 2 tests.*leaves .* in its workspace.*Terminate orphan process.*\"conclusion\": \"success\".*101 kPa")
