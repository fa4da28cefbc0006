#include "common/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include <mutex>

namespace stoker::log {
namespace {

constexpr std::size_t kBytesPerFile = std::size_t{8} * 1024 * 1024;
constexpr std::size_t kOldFilesKept = 4;

struct Log {
  std::unique_ptr<spdlog::logger> logger;
  Mirror mirror;
};

Log& the_log() {
  static Log instance;
  return instance;
}

void write(Level level, spdlog::level::level_enum severity, std::string_view message) {
  const auto& [logger, mirror] = the_log();
  if (!logger || !logger->should_log(severity)) return;
  logger->log(severity, spdlog::string_view_t(message.data(), message.size()));
  mirror(level, message);
}

}  // namespace

Strings level_names() {
  return {"debug", "info", "warning", "error"};
}

Result<> open(const std::filesystem::path& file, std::string_view level, Mirror mirror) {
  auto& logger = the_log().logger;
  try {
    logger = std::make_unique<spdlog::logger>(
        "stoker", std::make_shared<spdlog::sinks::rotating_file_sink_mt>(
                      file.native(), kBytesPerFile, kOldFilesKept));
  } catch (const spdlog::spdlog_ex& failure) {
    return machine_error(concat("cannot open the log: ", failure.what()));
  }
  the_log().mirror = std::move(mirror);
  logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %-7l %v", spdlog::pattern_time_type::utc);
  logger->set_level(spdlog::level::from_str(std::string(level)));
  logger->flush_on(spdlog::level::trace);
  // spdlog's own would write to standard error, and block if nobody reads that.
  logger->set_error_handler([](const std::string& why) {
    static std::once_flag once;
    std::call_once(once, the_log().mirror, Level::error, "Cannot write the log's file: " + why);
  });
  return success();
}

void debug(std::string_view message) {
  write(Level::debug, spdlog::level::debug, message);
}

void info(std::string_view message) {
  write(Level::info, spdlog::level::info, message);
}

void warn(std::string_view message) {
  write(Level::warning, spdlog::level::warn, message);
}

void error(std::string_view message) {
  write(Level::error, spdlog::level::err, message);
}

}  // namespace stoker::log
