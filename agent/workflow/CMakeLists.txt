stoker_library(workflow
  SOURCES *.cpp run/*.cpp
  USES stoker_job)
