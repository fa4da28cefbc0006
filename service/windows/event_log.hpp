#pragma once

#include "common/log.hpp"

// The Application log, with the service's name for a source.
namespace stoker::service {

Result<> add_event_source(std::string_view name);
void remove_event_source(std::string_view name);
void write_event(std::string_view source, log::Level level, std::string_view message);

}  // namespace stoker::service
