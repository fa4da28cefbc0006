# The program and the .deb make their units from one template.
file(READ linux/stoker.service.in UNIT_TEMPLATE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS linux/stoker.service.in)
file(CONFIGURE OUTPUT unit_template.inc CONTENT "R\"unit(@UNIT_TEMPLATE@)unit\"\n" @ONLY)

stoker_library(service
  SOURCES instance.cpp program_files.cpp
  LINUX
    linux/account.cpp linux/host.cpp linux/install.cpp linux/manager.cpp linux/systemctl.cpp
    linux/rootless_podman.cpp linux/take_over.cpp linux/unit.cpp
  WINDOWS
    windows/account.cpp windows/event_log.cpp windows/host.cpp windows/install.cpp
    windows/manager.cpp windows/scm.cpp
  USES stoker_platform)
target_include_directories(stoker_service PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
