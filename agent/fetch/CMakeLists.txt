stoker_library(fetch
  SOURCES *.cpp */*.cpp
  USES stoker_job stoker_platform
  HIDES stoker_wire toml)
# toml++ takes longer to compile than the rest of its folder.
set_source_files_properties(tools/python_version_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
