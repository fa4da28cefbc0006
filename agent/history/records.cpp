#include "agent/history/records.hpp"

#include <array>

#include "common/text/text.hpp"

namespace stoker::history {
namespace {

constexpr std::string_view kLocalPrefix = "local-";

}  // namespace

std::string_view name_of(JobState state) {
  constexpr std::array kNames{"pending", "queued", "running", "completed"};
  return kNames.at(static_cast<std::size_t>(state));
}

JobState state_named(std::string_view name) {
  for (const auto known : {JobState::pending, JobState::running, JobState::completed}) {
    if (name == name_of(known)) return known;
  }
  return JobState::queued;
}

std::string local_id(std::int64_t job) {
  return concat(kLocalPrefix, job);
}

std::optional<std::int64_t> number_in_local_id(std::string_view name) {
  if (!name.starts_with(kLocalPrefix)) return std::nullopt;
  return parse_integer(name.substr(kLocalPrefix.size()));
}

std::size_t size_of_outputs(const JobResult& result) {
  std::size_t size = 0;
  for (const auto& [name, value] : result.outputs) size += name.size() + value.size();
  return size;
}

std::string JobRecord::id() const {
  return is_local() ? local_id(number) : assignment;
}

}  // namespace stoker::history
