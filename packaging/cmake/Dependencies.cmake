# Third-party libraries. All but OpenSSL, which the distribution patches, are linked statically
# where a static build exists.

find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(CLI11 2 CONFIG REQUIRED)

function(import_library target header)
  set(names)
  foreach(name IN LISTS ARGN)
    list(APPEND names "lib${name}.a" "${name}")
  endforeach()
  find_path(${target}_INCLUDE_DIR "${header}" REQUIRED)
  find_library(${target}_LIBRARY NAMES ${names} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${${target}_LIBRARY}"
                                             INTERFACE_INCLUDE_DIRECTORIES "${${target}_INCLUDE_DIR}")
endfunction()

import_library(libyaml yaml.h yaml)
import_library(pcre2 pcre2.h pcre2-8)
import_library(sqlite sqlite3.h sqlite3)

# Header-only, because Debian has no static spdlog or fmt. One file includes it.
find_path(spdlog_INCLUDE_DIR spdlog/spdlog.h REQUIRED)
add_library(spdlog_headers INTERFACE)
target_include_directories(spdlog_headers SYSTEM INTERFACE "${spdlog_INCLUDE_DIR}")
target_compile_definitions(spdlog_headers INTERFACE SPDLOG_FMT_EXTERNAL= FMT_HEADER_ONLY)
