stoker_library(cli
  SOURCES
    cancel.cpp check.cpp command.cpp command_line.cpp daemon_client.cpp drain.cpp eval.cpp
    github_context.cpp job_table.cpp jobs.cpp logs.cpp report.cpp run.cpp secrets_file.cpp start.cpp
    status.cpp submission.cpp submit.cpp worker.cpp
  USES stoker_daemon stoker_worker
  HIDES CLI11::CLI11)

add_executable(stoker main.cpp)
target_link_libraries(stoker PRIVATE stoker_cli)
set_target_properties(stoker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
