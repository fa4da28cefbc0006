#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/result.hpp"
#include "common/text/text.hpp"
#include "platform/terminal.hpp"

// What a command and a held job's worker say to each other. The two may be of different versions.
namespace stoker::worker {

struct HoldRequest {
  enum class Wish : std::uint8_t { shell, retry, go_on };

  std::string key;
  Wish wish = Wish::shell;
  // For a shell.
  Strings command;                             // Empty for an interactive one.
  std::optional<platform::WindowSize> window;  // If the caller has a terminal.
  std::string terminal_type;                   // Its TERM.
};

std::string encode_request(const HoldRequest& request);
Result<HoldRequest> decode_request(std::string_view text);

std::string encode_window(platform::WindowSize window);
Result<platform::WindowSize> decode_window(std::string_view text);

std::string encode_refusal(const Error& error);
Error decode_refusal(std::string_view text);

}  // namespace stoker::worker
