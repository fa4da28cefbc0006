find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

stoker_library(test_support
  SOURCES support/files.cpp
  USES stoker_platform GTest::gmock)

function(stoker_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES} stoker_test_support GTest::gmock_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

stoker_test(unit_tests
  SOURCES
    cli/secrets_file_test.cpp
    common/text_test.cpp common/yaml_test.cpp
    expression/expression_test.cpp
    journal/journal_test.cpp journal/masking_test.cpp
    worker/hash_files_test.cpp worker/parsing_test.cpp
    workflow/planner_test.cpp workflow/reader_test.cpp
  USES stoker_cli)

# Apart, because it replaces the allocator.
stoker_test(allocation_test SOURCES worker/allocation_test.cpp USES stoker_worker)

stoker_test(e2e_tests
  SOURCES
    e2e/harness.cpp e2e/program.cpp
    e2e/actions_test.cpp e2e/builtin_test.cpp e2e/command_line_test.cpp e2e/daemon_test.cpp
    e2e/output_test.cpp e2e/processes_test.cpp e2e/steps_test.cpp e2e/workflows_test.cpp
  USES stoker_expression)
add_dependencies(e2e_tests stoker)

add_test(NAME Demo COMMAND "${PROJECT_SOURCE_DIR}/examples/demo.sh" $<TARGET_FILE:stoker>)
set_tests_properties(Demo PROPERTIES PASS_REGULAR_EXPRESSION
  "Ran 2 tests.*leaves .* in its workspace.*Terminate orphan process.*\"conclusion\": \"success\".*101 kPa")
