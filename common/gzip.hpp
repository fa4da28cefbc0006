#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "common/result.hpp"

namespace stoker {

// Unpacks gzip data that arrives in pieces, in bounded memory.
class Gunzip {
 public:
  using Sink = std::function<Result<>(std::string_view)>;

  Gunzip();
  ~Gunzip();

  Result<> feed(std::string_view packed, const Sink& sink);
  // An error if the data has stopped short of its checksum.
  [[nodiscard]] Result<> finish() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stoker
