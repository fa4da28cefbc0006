#pragma once

#include "service/manager.hpp"

namespace stoker::service {

inline constexpr std::size_t kLargestUnit = std::size_t{1024} * 1024;

// The unit file's text. `installation.account` is empty for a user's own unit.
Result<std::string> unit_for(const Instance& instance, const Installation& installation);

// The runner's folder in such a text. Empty if it names none.
Path directory_in_unit(std::string_view unit);
std::string job_user_in_unit(std::string_view unit);

// The word, so that a shell reads it back unchanged.
std::string shell_word(std::string_view word);

}  // namespace stoker::service
