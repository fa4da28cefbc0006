#include "platform/service_host.hpp"

#include "platform/console.hpp"

namespace stoker::platform {

void ServiceHost::show(log::Level level, std::string_view message) {
  if (log::is_json()) return write_error(concat(message, "\n"));
  constexpr std::size_t kUpToMilliseconds = 23;
  constexpr std::size_t kLevelWidth = 8;
  auto name = log::level_names().at(static_cast<std::size_t>(level));
  name.resize(kLevelWidth, ' ');
  write_error(concat(timestamp_now().substr(0, kUpToMilliseconds), "Z ", name, message, "\n"));
}

}  // namespace stoker::platform
