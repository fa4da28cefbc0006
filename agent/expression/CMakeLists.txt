stoker_library(expression
  SOURCES
    comparison.cpp evaluator.cpp functions.cpp json_text.cpp lexer.cpp parser.cpp template.cpp
    value.cpp
  USES stoker_common)
