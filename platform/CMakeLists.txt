stoker_library(platform
  SOURCES files.cpp finished_program.cpp service_host.cpp
  LINUX linux/*.cpp linux/machine/*.cpp
  WINDOWS
    windows/command_line.cpp windows/console.cpp windows/doorbell.cpp windows/entries.cpp windows/file.cpp
    windows/descriptor_limit.cpp
    windows/disk_room.cpp
    windows/file_facts.cpp windows/folders.cpp windows/handle_watch.cpp windows/health.cpp windows/job_object.cpp
    windows/job_user.cpp windows/machine.cpp windows/memory_limit.cpp
    windows/output_pump.cpp windows/pipe.cpp windows/process.cpp windows/process_environment.cpp
    windows/process_list.cpp windows/programs.cpp windows/removal.cpp windows/secrets.cpp
    windows/security.cpp windows/signals.cpp windows/spawn.cpp windows/step_console.cpp
    windows/system.cpp windows/trust_store.cpp windows/win32.cpp windows/write_back.cpp
  USES stoker_common
  HIDES "$<$<PLATFORM_ID:Windows>:advapi32;crypt32;ntdll;shell32>")

if(MINGW)
  set(do_in _ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_)
  target_sources(stoker_platform PRIVATE windows/mingw_paths.cpp)
  set_source_files_properties(windows/mingw_paths.cpp PROPERTIES
                              COMPILE_DEFINITIONS STOKER_WRAPPER="__wrap_${do_in}")
  target_link_options(stoker_platform INTERFACE "LINKER:--wrap=${do_in},--undefined=__wrap_${do_in}")
endif()
