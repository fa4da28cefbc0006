#pragma once

#include <string>

#include "agent/expression/value.hpp"

namespace stoker::queue::github {

// What a poll brings.
struct Message {
  enum class Type : std::uint8_t {
    none,
    interrupted,  // None, because the runner stopped waiting.
    job_offer,
    timeline_job,
    cancellation,
    token_refresh,
    update,
    broker_migration,
    unknown,
  };

  Type type = Type::none;
  Value body;

  static Type type_named(std::string_view name);
};

struct Offer {
  std::string request_id;
  std::string run_url;  // Empty if the job is to be fetched from the pipelines service.
  Value billing_owner;
  bool should_acknowledge = false;

  static Offer in(const Value& body);
  // What in() reads, for one that has been acknowledged.
  [[nodiscard]] Value stored_form() const;
};

}  // namespace stoker::queue::github
