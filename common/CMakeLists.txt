stoker_library(common
  SOURCES *.cpp */*.cpp
  USES boost json Threads::Threads
  HIDES OpenSSL::SSL boost_url date libarchive libyaml pcre2 sqlite spdlog utf8proc zlib ${CMAKE_DL_LIBS})
target_compile_definitions(stoker_common PUBLIC BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_NO_DEPRECATED)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS STOKER_VERSION="${PROJECT_VERSION}")
set_source_files_properties(async/asio_library.cpp log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
stoker_hot_sources(text/text.cpp text/unicode.cpp time.cpp)
