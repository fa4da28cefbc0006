stoker_library(cli
  SOURCES
    all_commands.cpp artifact_table.cpp artifacts.cpp cancel.cpp check.cpp command.cpp
    command_line.cpp completion.cpp daemon_client.cpp doctor.cpp drain.cpp eval.cpp
    github_context.cpp job_table.cpp jobs.cpp logs.cpp
    man_page.cpp plan_table.cpp project_workflows.cpp register.cpp remove.cpp report.cpp run.cpp runner_inputs.cpp
    secrets_file.cpp service.cpp start.cpp status.cpp submission.cpp
    submit.cpp table.cpp worker.cpp
    doctor/machine.cpp doctor/network.cpp doctor/tools.cpp
  USES stoker_daemon stoker_worker stoker_service
  HIDES cli11)

add_executable(stoker main.cpp)
target_link_libraries(stoker PRIVATE stoker_cli)
set_target_properties(stoker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(WIN32)
  configure_file("${PROJECT_SOURCE_DIR}/packaging/windows/stoker.rc.in" stoker.rc @ONLY)
  target_sources(stoker PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/stoker.rc")
  target_link_options(stoker PRIVATE $<$<BOOL:${MSVC}>:/MANIFEST:NO>)
endif()
