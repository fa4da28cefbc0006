#include "common/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace stoker::log {
namespace {

constexpr std::size_t kBytesPerFile = std::size_t{8} * 1024 * 1024;
constexpr std::size_t kOldFilesKept = 4;

std::unique_ptr<spdlog::logger>& logger() {
  static std::unique_ptr<spdlog::logger> instance;
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  if (logger()) logger()->log(level, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace

Strings level_names() {
  return {"debug", "info", "warning", "error"};
}

Result<> open(const std::filesystem::path& file, std::string_view level) {
  try {
    const spdlog::sinks_init_list sinks{std::make_shared<spdlog::sinks::stderr_sink_mt>(),
                                        std::make_shared<spdlog::sinks::rotating_file_sink_mt>(
                                            file.string(), kBytesPerFile, kOldFilesKept)};
    logger() = std::make_unique<spdlog::logger>("stoker", sinks);
  } catch (const spdlog::spdlog_ex& failure) {
    return machine_error(concat("cannot open the log: ", failure.what()));
  }
  logger()->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %-7l %v", spdlog::pattern_time_type::utc);
  logger()->set_level(spdlog::level::from_str(std::string(level)));
  logger()->flush_on(spdlog::level::trace);
  return success();
}

void debug(std::string_view message) {
  write(spdlog::level::debug, message);
}
void info(std::string_view message) {
  write(spdlog::level::info, message);
}
void warn(std::string_view message) {
  write(spdlog::level::warn, message);
}
void error(std::string_view message) {
  write(spdlog::level::err, message);
}

}  // namespace stoker::log
