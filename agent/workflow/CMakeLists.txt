stoker_library(workflow
  SOURCES *.cpp
  USES stoker_job)
