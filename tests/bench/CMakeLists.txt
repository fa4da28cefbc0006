find_package(benchmark CONFIG REQUIRED)
add_executable(benchmarks EXCLUDE_FROM_ALL benchmarks.cpp)
target_link_libraries(benchmarks PRIVATE stoker_journal benchmark::benchmark_main)
