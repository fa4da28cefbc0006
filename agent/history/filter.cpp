#include "agent/history/filter.hpp"

#include "agent/job/result.hpp"
#include "common/dates.hpp"
#include "common/http/url.hpp"

namespace stoker::history {
namespace {

std::optional<WallClock::time_point> moment_in(std::string_view text, WallClock::time_point now) {
  if (const auto age = parse_duration(text)) return now - *age;
  if (const auto day = parse_date("%F", text)) return day;
  return parse_rfc3339(text);
}

}  // namespace

Result<JobFilter> read_filter(const StringMap& given, std::int64_t usual_limit,
                              std::string_view prefix, WallClock::time_point now) {
  const auto refuse = [&](std::string_view name, std::string advice) {
    return input_error(concat(prefix, name, " cannot be \"", given.get(name), '"'),
                       std::move(advice));
  };
  JobFilter filter{.repository = given.get("repository"),
                   .workflow = given.get("workflow"),
                   .branch = given.get("branch"),
                   .conclusion = given.get("conclusion"),
                   .limit = usual_limit};
  if (!filter.conclusion.empty() &&
      name_of(conclusion_named(filter.conclusion)) != filter.conclusion)
    return refuse("conclusion", "Write success, failure, cancelled or skipped.");
  if (const auto& since = given.get("since"); !since.empty()) {
    const auto moment = moment_in(since, now);
    if (!moment) {
      return refuse("since",
                    "Write an age such as 90m, 12h or 7d, a day such as 2026-01-02, or a time such "
                    "as 2026-01-02T03:04:05Z.");
    }
    filter.since = TimestampFormatter().format(*moment);
  }
  if (const auto& before = given.get("before"); !before.empty()) {
    filter.before = parse_integer(before).value_or(0);
    if (filter.before < 1) return refuse("before", "Write a job's number.");
  }
  if (given.contains("limit")) filter.limit = parse_integer(given.get("limit")).value_or(-1);
  if (filter.limit < 0) return refuse("limit", "Write a whole number, 0 or more.");
  return filter;
}

std::string query_for(const JobFilter& filter) {
  const StringMap texts{{"repository", filter.repository},
                        {"workflow", filter.workflow},
                        {"branch", filter.branch},
                        {"conclusion", filter.conclusion},
                        {"since", filter.since},
                        {"before", filter.before > 0 ? concat(filter.before) : ""}};
  auto query = concat("limit=", filter.limit);
  for (const auto& [name, text] : texts) {
    if (!text.empty()) query += concat("&", name, "=", http::percent_encode(text));
  }
  return query;
}

}  // namespace stoker::history
