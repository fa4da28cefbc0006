stoker_library(common
  SOURCES
    abort.cpp asio_library.cpp async.cpp cipher.cpp crypto.cpp error.cpp escape_sequences.cpp gzip.cpp json.cpp log.cpp regex.cpp size.cpp sqlite.cpp
    suggestion.cpp tar.cpp text.cpp time.cpp unicode.cpp upper_case.cpp version.cpp yaml.cpp
    zip.cpp
    http/backoff.cpp http/client.cpp http/connection.cpp http/exchange.cpp http/proxy.cpp
    http/server.cpp http/url.cpp http/web_socket.cpp
  USES boost json Threads::Threads
  HIDES OpenSSL::SSL libyaml pcre2 sqlite spdlog zlib ${CMAKE_DL_LIBS})
target_compile_definitions(stoker_common PUBLIC BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_NO_DEPRECATED)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS STOKER_VERSION="${PROJECT_VERSION}")
