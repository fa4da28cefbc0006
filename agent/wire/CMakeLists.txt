stoker_library(wire
  SOURCES *.cpp
  USES stoker_expression)
