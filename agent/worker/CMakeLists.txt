stoker_library(worker
  SOURCES *.cpp */*.cpp
  HIDES stoker_wire
  USES stoker_workflow stoker_journal stoker_diagnosis stoker_executor)
stoker_hot_sources(output/step_log.cpp output/step_output.cpp output/workflow_command.cpp)
