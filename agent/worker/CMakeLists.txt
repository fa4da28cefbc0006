stoker_library(worker
  SOURCES *.cpp */*.cpp
  USES stoker_workflow stoker_journal stoker_digest stoker_source)
