stoker_library(source
  SOURCES
    action_fetcher.cpp archive.cpp cache.cpp checkout.cpp conda.cpp download.cpp environment_file.cpp
    folders.cpp git.cpp kept_checkout.cpp mirror.cpp node.cpp program_runner.cpp project.cpp python.cpp
    python_builds.cpp python_version_file.cpp ref_plan.cpp remote_files.cpp replica.cpp server_refs.cpp
    side_by_side.cpp tool_cache.cpp version_range.cpp version_spec.cpp working_tree.cpp
  USES stoker_job stoker_platform)
