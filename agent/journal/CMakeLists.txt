stoker_library(journal
  SOURCES *.cpp masking/*.cpp
  USES stoker_job stoker_platform)
stoker_hot_sources(masker.cpp spool.cpp step_markers.cpp writer.cpp)
file(GLOB masking masking/*.cpp)
stoker_hot_sources(${masking})
