stoker_library(job
  SOURCES action_reference.cpp encoding.cpp result.cpp wire.cpp
  USES stoker_expression)
