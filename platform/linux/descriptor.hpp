#pragma once

#include <cerrno>
#include <system_error>
#include <utility>

#include "common/result.hpp"

namespace stoker::platform {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};
Result<Pipe> make_pipe();

inline std::error_code last_error() {
  return {errno, std::generic_category()};
}

template <class Call>
auto despite_signals(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// Waits for room if the descriptor does not block by itself.
std::error_code write_all(int descriptor, std::string_view bytes);

}  // namespace stoker::platform
