#pragma once

#include <string>

#include "common/result.hpp"

namespace stoker::service {

// One of the stoker services that a machine can have side by side.
class Instance {
 public:
  enum class Owner : std::uint8_t { system, user };

  // An empty name is the default instance.
  static Result<Instance> named(std::string name, Owner owner);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_users() const { return owner_ == Owner::user; }
  // "stoker" or "stoker-NAME".
  [[nodiscard]] std::string service_name() const;
  // What to type for it, such as "stoker service start --instance gpu".
  [[nodiscard]] std::string command(std::string_view verb) const;
  [[nodiscard]] Error not_installed() const;

 private:
  Instance(std::string name, Owner owner) : name_(std::move(name)), owner_(owner) {}

  std::string name_;
  Owner owner_;
};

}  // namespace stoker::service
