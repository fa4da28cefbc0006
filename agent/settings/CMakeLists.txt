stoker_library(settings
  SOURCES *.cpp
  USES stoker_diagnosis stoker_platform)
