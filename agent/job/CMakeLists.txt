stoker_library(job
  SOURCES *.cpp
  USES stoker_expression)
