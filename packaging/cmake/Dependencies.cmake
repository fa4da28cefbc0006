# Third-party libraries. STOKER_LINKAGE says which are linked statically, where a static build exists.

set(STOKER_LINKAGE mixed CACHE STRING
    "shared, static, or mixed: all static but OpenSSL, which the distribution patches")
if(STOKER_LINKAGE STREQUAL "static")
  set(OPENSSL_USE_STATIC_LIBS ON)
endif()

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)

function(import_library target header)
  set(names ${ARGN})
  if(NOT WIN32 AND NOT STOKER_LINKAGE STREQUAL "shared")
    list(PREPEND names "lib${ARGV2}.a")
  endif()
  find_path(${target}_INCLUDE_DIR "${header}" REQUIRED)
  find_library(${target}_LIBRARY NAMES ${names} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${${target}_LIBRARY}"
                                             INTERFACE_INCLUDE_DIRECTORIES "${${target}_INCLUDE_DIR}")
endfunction()

function(import_headers target header)
  find_path(${target}_INCLUDE_DIR "${header}" REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${${target}_INCLUDE_DIR}")
  target_compile_definitions(${target} INTERFACE ${ARGN})
endfunction()

import_library(libyaml yaml.h yaml)
import_library(pcre2 pcre2.h pcre2-8)
import_library(sqlite sqlite3.h sqlite3)
import_library(zlib zlib.h z zlib)

import_headers(boost boost/beast.hpp BOOST_ALL_NO_LIB)
import_headers(cli11 CLI/CLI.hpp)
import_headers(json nlohmann/json.hpp)
# Header-only, because Debian has no static spdlog or fmt. One file includes it.
import_headers(spdlog spdlog/spdlog.h SPDLOG_FMT_EXTERNAL= FMT_HEADER_ONLY
               $<$<PLATFORM_ID:Windows>:SPDLOG_WCHAR_FILENAMES>)

file(STRINGS "${boost_INCLUDE_DIR}/boost/version.hpp" boost_version REGEX "^#define BOOST_VERSION ")
string(REGEX MATCH "[0-9]+" boost_version "${boost_version}")
if(boost_version LESS 108100)
  message(FATAL_ERROR "stoker needs Boost 1.81 or later, and ${boost_INCLUDE_DIR} has an older one")
endif()
if(WIN32)
  target_link_libraries(boost INTERFACE ws2_32 mswsock bcrypt)
endif()
