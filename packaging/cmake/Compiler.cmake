# Language level, warnings and build speed, the same for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With paths made relative, every checkout shares one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${CCACHE}")
endif()

if(MSVC)
  add_compile_options(/W3 /utf-8 /permissive- /bigobj /Zc:preprocessor /Zc:__cplusplus)
else()
  # Designated initialisers leave fields out on purpose.
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers)
  if(WIN32)
    add_compile_options(-Wa,-mbig-obj)
  else()
    add_compile_options(-ffunction-sections -fdata-sections)
    add_link_options(-Wl,--gc-sections -Wl,-z,relro,-z,now)
  endif()
endif()
if(WIN32)
  add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOMINMAX= NOGDI UNICODE)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # Once optimising, g++ 12 reports these inside std::string and std::variant (GCC bugs 105329, 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT STOKER_SANITIZE)
  # Once optimising, g++ takes Asio's allocator for coroutines for a mismatch (GCC bug 109224).
  add_compile_options(-Wno-mismatched-new-delete)
endif()
if(STOKER_WERROR)
  add_compile_options($<IF:$<BOOL:${MSVC}>,/WX,-Werror>)
endif()

if(STOKER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(STOKER_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Relocating the sanitizers' tables would take most of each test's time.
  add_link_options(-fsanitize=address,undefined -no-pie)
  find_program(MOLD mold)
  if(MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
elseif(MINGW)
  add_link_options(-static -Wl,--stack,8388608) # As deep as on Linux, for the limits on nesting.
elseif(MSVC)
  add_link_options(/STACK:8388608)
else()
  # Every job starts the program once more, and each shared library delays that.
  add_link_options(-static-libstdc++ -static-libgcc)
endif()

# stoker_library(NAME SOURCES pattern... [LINUX pattern...] [WINDOWS pattern...]
#                [USES target...] [HIDES target...])
# USES shows in the library's headers; HIDES stays behind them.
function(stoker_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINUX;WINDOWS;USES;HIDES")
  string(TOUPPER "${CMAKE_SYSTEM_NAME}" system)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES} ${arg_${system}})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(stoker_${name} STATIC ${sources})
  target_include_directories(stoker_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(stoker_${name} PUBLIC ${arg_USES} PRIVATE ${arg_HIDES})
endfunction()
