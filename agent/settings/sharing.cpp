#include "agent/settings/sharing.hpp"

#include <algorithm>

namespace stoker::settings {
namespace {

constexpr std::int64_t kMostOfAKind = 1024;

bool is_all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

bool is_plain_variable(std::string_view name) {
  const auto fits = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, fits);
}

}  // namespace

Result<Strings> read_gpus(const Written& list) {
  if (list.text == "none") return Strings();
  if (trim(list.text) == "auto") return Strings{"auto"};
  const auto fits = [](char c) { return is_letter(c) || is_digit(c) || c == '-'; };
  Strings gpus;
  for (const auto& item : list.items) {
    const auto number = is_all_digits(item.text) ? parse_integer(item.text) : std::nullopt;
    if (!number && !(item.text.starts_with("GPU-") && std::ranges::all_of(item.text, fits))) {
      return input_error(concat('"', item.text, "\" is neither the number of a GPU nor its UUID"),
                         "Write auto, or a list such as 0, 1, 2, 3. \"nvidia-smi -L\" shows both.")
          .at(item.position);
    }
    gpus.push_back(number ? concat(*number) : item.text);
    if (std::ranges::count(gpus, gpus.back()) > 1)
      return input_error(concat("GPU ", item.text, " is listed twice"), "List each once.")
          .at(item.position);
  }
  return gpus;
}

Result<int> read_gpus_per_job(const Written& value) {
  if (value.text.empty()) return 0;
  return read_number<int, 1, kMostOfAKind>(value);
}

Result<std::vector<SharingSettings::Variable>> read_slot_variables(const Written& list) {
  std::vector<SharingSettings::Variable> variables;
  for (const auto& item : list.items) {
    const auto pair = split_once(item.text, "=");
    const auto left = pair.value_or(Halves()).before;
    const auto [slot_text, name] = split_once(left, ":").value_or(Halves{"0", left});
    const auto slot = parse_integer(slot_text).value_or(-1);
    if (!pair || !is_plain_variable(name) || slot < (name == left ? 0 : 1) || slot > kMostOfAKind) {
      // It is not repeated, since it may hold a secret.
      return input_error("this is neither NAME=VALUE nor SLOT:NAME=VALUE",
                         "Write a list such as [\"SCRATCH=/data/{slot}\", \"2:NUMA_NODE=1\"]. "
                         "Slots count from 1.")
          .at(item.position);
    }
    variables.push_back({static_cast<int>(slot), std::string(name), std::string(pair->after)});
  }
  return variables;
}

Result<std::uint64_t> read_cpu_limit(const Written& value) {
  const auto text = trim(value.text);
  const auto [whole, fraction] = split_once(text, ".").value_or(Halves{text, "0"});
  if (is_all_digits(whole) && whole.size() <= 4 && is_all_digits(fraction) &&
      fraction.size() <= 2) {
    const auto digits = concat(whole, concat(fraction, "00").substr(0, 3));
    return static_cast<std::uint64_t>(parse_integer(digits).value_or(0));
  }
  return input_error(concat('"', value.text, "\" is not a number of processors"),
                     "Write one such as 8 or 0.25, or 0 for no limit.");
}

// The worker's own processes and threads count too.
Result<std::uint64_t> read_process_limit(const Written& value) {
  constexpr std::int64_t kLeast = 32;
  constexpr std::int64_t kMost = std::int64_t{4} * 1024 * 1024;
  if (trim(value.text) == "0") return std::uint64_t{0};
  const auto limit = read_number<std::uint64_t, kLeast, kMost>(value);
  return limit ? limit : limit.error().advising("Write one such as 4096, or 0 for no limit.");
}

}  // namespace stoker::settings
