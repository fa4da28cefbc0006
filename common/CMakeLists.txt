stoker_library(common
  SOURCES
    asio_library.cpp async.cpp crypto.cpp error.cpp json.cpp log.cpp regex.cpp sqlite.cpp
    suggestion.cpp text.cpp time.cpp unicode.cpp upper_case.cpp version.cpp yaml.cpp
    http/client.cpp http/server.cpp
  USES Boost::headers nlohmann_json::nlohmann_json Threads::Threads
  HIDES OpenSSL::Crypto libyaml pcre2 sqlite spdlog_headers ${CMAKE_DL_LIBS})
target_compile_definitions(stoker_common PUBLIC BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_NO_DEPRECATED)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS STOKER_VERSION="${PROJECT_VERSION}")
