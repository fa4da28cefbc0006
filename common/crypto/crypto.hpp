#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace stoker {

class Sha256 {
 public:
  Sha256();
  ~Sha256();

  void update(std::string_view bytes);
  // The 32 raw bytes. The object is spent afterwards.
  std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string sha256_hex(std::string_view bytes);
std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
// Without padding, as in a JWT.
std::string to_base64_url(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

// Both come from the system's secure generator.
std::string random_hex(std::size_t bytes);
std::string random_uuid();

// Takes the same time wherever the two differ.
bool secrets_equal(std::string_view a, std::string_view b);

}  // namespace stoker
