stoker_library(cli
  SOURCES *.cpp */*.cpp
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
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
