stoker_library(queue
  SOURCES *.cpp */*.cpp */*/*.cpp
  USES stoker_workflow stoker_history stoker_wire
  HIDES OpenSSL::Crypto)
