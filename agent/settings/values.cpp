#include "agent/settings/values.hpp"

#include <algorithm>

#include "agent/job/action_reference.hpp"
#include "common/http/url.hpp"
#include "common/log.hpp"
#include "common/text/size.hpp"
#include "common/text/suggestion.hpp"
#include "platform/system.hpp"

namespace stoker::settings {
namespace {

// `words` are in the order of the values that they stand for.
template <class Choice>
Result<Choice> read_policy(const Written& value, const Strings& words, std::string advice) {
  const auto found = std::ranges::find(words, to_lower(trim(value.text)));
  if (found != words.end()) return static_cast<Choice>(found - words.begin());
  return input_error(concat('"', value.text, "\" is not a policy"), std::move(advice));
}

Result<Strings> read_allow_list(const Written& list, bool (*is_sound)(std::string_view),
                                const std::string& advice) {
  if (list.items.empty() && !list.text.empty())
    return input_error("an empty list would allow all", advice);
  Strings entries;
  for (const auto& item : list.items) {
    if (!is_sound(item.text))
      return input_error(concat('"', item.text, "\" cannot be on this list"), advice)
          .at(item.position);
    entries.push_back(item.text);
  }
  return entries;
}

bool is_repository_pattern(std::string_view text) {
  if (!text.ends_with("/*")) return is_repository_name(text);
  return is_repository_name(concat(text.substr(0, text.size() - 1), "any"));
}

bool is_event_name(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return is_letter(c) || c == '_'; });
}

}  // namespace

Result<Duration> read_duration(const Written& value) {
  return parse_duration(value.text);
}

Result<std::uint64_t> read_size(const Written& value) {
  return parse_size(value.text);
}

// The official runner also takes PowerShell's words.
Result<bool> read_switch(const Written& value) {
  const auto word = to_lower(trim(value.text));
  if (std::ranges::count(Strings{"true", "yes", "on", "1", "$true"}, word) > 0) return true;
  if (std::ranges::count(Strings{"false", "no", "off", "0", "$false"}, word) > 0) return false;
  return input_error(concat('"', value.text, "\" is neither true nor false"),
                     "Write true or false.");
}

Result<int> read_slots(const Written& value) {
  constexpr int kMostSlots = 1024;
  if (value.text.empty()) return 0;
  return read_number<int, 1, kMostSlots>(value);
}

Result<std::string> read_word(const Written& value) {
  return std::string(trim(value.text));
}

Result<std::string> read_runner_name(const Written& value) {
  return value.text.empty() ? platform::host_name() : value.text;
}

Result<std::string> read_host_name(const Written& value) {
  auto host = to_lower(trim(value.text));
  const auto url = http::Url::parse("http://" + host);
  if (value.text.empty() || (url && url->host == host)) return host;
  return input_error(concat('"', value.text, "\" is not a host's name"),
                     "Write the name or IPv4 address alone, without a port.");
}

Result<std::string> read_download_url(const Written& value) {
  if (value.text == "none") return std::string();
  if (const auto url = http::Url::parse(value.text); !url)
    return url.error().advising("Write https://host/path, or none.");
  return value.text;
}

Result<std::string> read_protocol_version(const Written& value) {
  const auto text = trim(value.text);
  if (text.empty()) return std::string();
  const auto version = text.substr(text.starts_with('v') ? 1 : 0);
  const auto parts = split(version, '.');
  const auto is_number = [](std::string_view part) {
    return parse_integer(part).value_or(-1) >= 0;
  };
  if (parts.size() == 3 && std::ranges::all_of(parts, is_number)) return std::string(version);
  return input_error(concat('"', text, "\" is not a version of actions/runner"),
                     "Write its three numbers, such as 2.338.0.");
}

Result<std::string> read_log_level(const Written& value) {
  auto level = to_lower(value.text);
  const auto levels = log::level_names();
  if (std::ranges::count(levels, level) > 0) return level;
  return input_error(concat('"', value.text, "\" is not a level"), suggest(value.text, levels));
}

Result<bool> read_log_format(const Written& value) {
  const auto word = to_lower(trim(value.text));
  if (word == "text" || word == "json") return word == "json";
  return input_error(concat('"', value.text, "\" is not a format"), "Write text or json.");
}

Result<Duration> read_interval(const Written& value) {
  STOKER_LET(interval, parse_duration(value.text));
  if (interval > Duration::zero()) return interval;
  return input_error("an interval cannot be 0", "Write one such as 30s.");
}

Result<Strings> read_labels(const Written& list) {
  Strings labels;
  for (const auto& item : list.items) {
    if (contains(item.text, ","))
      return input_error("a label cannot have a comma", "Write a list such as [gpu, large].")
          .at(item.position);
    if (!item.text.empty()) labels.push_back(item.text);
  }
  return labels;
}

Result<bool> read_workspace_policy(const Written& value) {
  return read_policy<bool>(value, {"keep", "clean"}, "Write keep or clean.");
}

Result<ContainerSettings::Pull> read_pull_policy(const Written& value) {
  return read_policy<ContainerSettings::Pull>(value, {"always", "missing", "never"},
                                              "Write always, missing or never.");
}

Result<IsolationSettings::Mode> read_isolation(const Written& value) {
  return read_policy<IsolationSettings::Mode>(value, {"host", "fresh"}, "Write fresh or host.");
}

Result<Strings> read_repositories(const Written& list) {
  return read_allow_list(list, is_repository_pattern, "Write one such as octo/app, tools/*.");
}

Result<Strings> read_events(const Written& list) {
  return read_allow_list(list, is_event_name, "Write one such as push, schedule.");
}

Result<Strings> read_variable_names(const Written& list) {
  Strings names;
  for (const auto& item : list.items) {
    if (item.text.empty()) continue;
    if (item.text.find_first_of("= *") < item.text.size() - (item.text.ends_with('*') ? 1 : 0)) {
      // It is not repeated, since it may hold a value.
      return input_error("this is not the name of a variable",
                         "Write a list such as FOO, BAR_*. Values belong in .env.")
          .at(item.position);
    }
    names.push_back(item.text);
  }
  return names;
}

Result<Strings> read_volumes(const Written& list) {
  Strings volumes;
  for (const auto& item : list.items) {
    if (item.text.empty()) continue;
    if (!item.text.starts_with('/') && item.text.find_first_of("/~*:") != std::string::npos) {
      return input_error(concat('"', item.text, "\" is neither a whole path nor a volume's name"),
                         "Write a list such as /srv/data, ccache.")
          .at(item.position);
    }
    volumes.push_back(item.text);
  }
  return volumes;
}

}  // namespace stoker::settings
