#include "common/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "common/json.hpp"
#include "common/time.hpp"

namespace stoker::log {
namespace {

constexpr std::size_t kBytesPerFile = std::size_t{8} * 1024 * 1024;
constexpr std::size_t kOldFilesKept = 4;

struct Log {
  std::unique_ptr<spdlog::logger> logger;
  Mirror mirror;
  Format format = Format::text;
  std::mutex jobs_mutex;
  std::map<std::string, JobName, std::less<>> jobs;
};

Log& the_log() {
  static Log instance;
  return instance;
}

std::optional<std::pair<std::string, JobName>> job_named_in(std::string_view message) {
  const auto is_of_id = [](char c) { return is_letter(c) || is_digit(c) || c == '-'; };
  auto& state = the_log();
  const std::scoped_lock lock(state.jobs_mutex);
  while (!message.empty()) {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(message, is_of_id) - message.begin());
    if (const auto found = state.jobs.find(message.substr(0, length)); found != state.jobs.end())
      return *found;
    message.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return std::nullopt;
}

void write(Level level, spdlog::level::level_enum severity, std::string_view message) {
  const auto& logger = the_log().logger;
  if (!logger || !logger->should_log(severity)) return;
  const auto record = record_of(level, message);
  logger->log(severity, spdlog::string_view_t(record.data(), record.size()));
  the_log().mirror(level, record);
}

}  // namespace

Strings level_names() {
  return {"debug", "info", "warning", "error"};
}

Result<> open(const std::filesystem::path& file, std::string_view level, Format format,
              Mirror mirror) {
  auto& logger = the_log().logger;
  try {
    logger = std::make_unique<spdlog::logger>(
        "stoker", std::make_shared<spdlog::sinks::rotating_file_sink_mt>(
                      file.native(), kBytesPerFile, kOldFilesKept));
  } catch (const spdlog::spdlog_ex& failure) {
    return machine_error(concat("cannot open the log: ", failure.what()));
  }
  the_log().mirror = std::move(mirror);
  the_log().format = format;
  logger->set_pattern(is_json() ? "%v" : "%Y-%m-%dT%H:%M:%S.%eZ %-7l %v",
                      spdlog::pattern_time_type::utc);
  logger->set_level(spdlog::level::from_str(std::string(level)));
  logger->flush_on(spdlog::level::trace);
  // spdlog's own would write to standard error, and block if nobody reads that.
  logger->set_error_handler([](const std::string& why) {
    static std::once_flag once;
    std::call_once(once, the_log().mirror, Level::error,
                   record_of(Level::error, "Cannot write the log's file: " + why));
  });
  return success();
}

bool is_json() {
  return the_log().format == Format::json;
}

std::string record_of(Level level, std::string_view message) {
  const auto job = job_named_in(message);
  if (!is_json()) {
    if (!job) return std::string(message);
    const auto& [number, repository] = job->second;
    return concat(message, " [job", number == 0 ? "" : concat(" ", number),
                  repository.empty() ? "" : " of ", repository, "]");
  }
  Json record{{"time", timestamp_now()},
              {"level", level_names().at(static_cast<std::size_t>(level))},
              {"message", message}};
  if (job) {
    const auto& [number, repository] = job->second;
    record["folder"] = job->first;
    if (number != 0) record["job"] = number;
    if (!repository.empty()) record["repository"] = repository;
  }
  return dump_json(record);
}

void name_job(const std::string& id, JobName name) {
  const std::scoped_lock lock(the_log().jobs_mutex);
  the_log().jobs[id] = std::move(name);
}

void forget_job(const std::string& id) {
  const std::scoped_lock lock(the_log().jobs_mutex);
  the_log().jobs.erase(id);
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
