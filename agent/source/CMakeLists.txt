stoker_library(source
  SOURCES
    action_fetcher.cpp archive.cpp cache.cpp download.cpp server_refs.cpp side_by_side.cpp tool_cache.cpp
    checkout.cpp git.cpp program_runner.cpp project.cpp python.cpp remote_files.cpp version_spec.cpp
    working_tree.cpp
  USES stoker_job stoker_platform)
