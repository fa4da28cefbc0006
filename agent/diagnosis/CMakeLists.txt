stoker_library(diagnosis
  SOURCES *.cpp
  USES stoker_job)
