stoker_library(expression
  SOURCES *.cpp
  USES stoker_common)
