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

import_library(libarchive archive.h archive)
if(libarchive_LIBRARY MATCHES "libarchive\\.a$")
  target_compile_definitions(libarchive INTERFACE LIBARCHIVE_STATIC)
  target_link_libraries(libarchive INTERFACE zlib $<$<PLATFORM_ID:Windows>:bcrypt>)
  if(NOT WIN32)
    import_library(bzip2 bzlib.h bz2)
    import_library(lzma lzma.h lzma)
    import_library(zstd zstd.h zstd)
    import_library(nettle nettle/aes.h nettle)
    target_link_libraries(libarchive INTERFACE bzip2 lzma zstd nettle)
  endif()
endif()

# Static in the .deb too: their shared libraries have another name in each release of a distribution.
block()
  set(STOKER_LINKAGE static)
  import_library(utf8proc utf8proc.h utf8proc)
  if(utf8proc_LIBRARY MATCHES "libutf8proc\\.a$")
    target_compile_definitions(utf8proc INTERFACE UTF8PROC_STATIC)
  endif()
  if(MSVC)
    find_package(Boost CONFIG REQUIRED COMPONENTS url)
    add_library(boost_url ALIAS Boost::url)
  elseif(MINGW)
    file(CONFIGURE OUTPUT boost_url.cpp CONTENT "#include <boost/url/src.hpp>\n")
    add_library(boost_url STATIC "${PROJECT_BINARY_DIR}/boost_url.cpp")
    target_compile_options(boost_url PRIVATE -w)
    target_link_libraries(boost_url PRIVATE boost)
  else()
    import_library(boost_url boost/url.hpp boost_url)
  endif()
endblock()

import_headers(boost boost/beast.hpp BOOST_ALL_NO_LIB)
import_headers(cli11 CLI/CLI.hpp)
import_headers(date date/date.h)
import_headers(toml toml++/toml.h)
import_headers(json nlohmann/json.hpp)
import_headers(protozero protozero/pbf_reader.hpp)
# Header-only, because Debian has no static spdlog or fmt. One file includes it.
import_headers(spdlog spdlog/spdlog.h SPDLOG_FMT_EXTERNAL= FMT_HEADER_ONLY
               $<$<PLATFORM_ID:Windows>:SPDLOG_WCHAR_FILENAMES>)

# The page's Markdown parser, which is built in as text. So the build machine's serves every target.
find_file(MARKED_SCRIPT marked.umd.js PATHS /usr/share/javascript/marked NO_CMAKE_FIND_ROOT_PATH REQUIRED
          DOC "marked.umd.js of marked 4, from Debian's libjs-marked or npm's marked@4")

file(STRINGS "${boost_INCLUDE_DIR}/boost/version.hpp" boost_version REGEX "^#define BOOST_VERSION ")
string(REGEX MATCH "[0-9]+" boost_version "${boost_version}")
if(boost_version LESS 108100)
  message(FATAL_ERROR "stoker needs Boost 1.81 or later, and ${boost_INCLUDE_DIR} has an older one")
endif()
if(WIN32)
  target_link_libraries(boost INTERFACE ws2_32 mswsock bcrypt)
endif()
