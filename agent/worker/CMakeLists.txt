stoker_library(worker
  SOURCES *.cpp */*.cpp
  USES stoker_workflow stoker_journal stoker_digest stoker_source)
stoker_hot_sources(step_log.cpp step_output.cpp workflow_command.cpp)
