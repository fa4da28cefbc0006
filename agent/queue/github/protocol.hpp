#pragma once

#include "agent/wire/wire.hpp"

// What all calls to GitHub share.
namespace stoker::queue::github {

class Protocol {
 public:
  Protocol(http::Client& client, std::string version)
      : client_(client), version_(std::move(version)) {}

  [[nodiscard]] http::Client& client() const { return client_; }
  [[nodiscard]] const std::string& version() const { return version_; }

  [[nodiscard]] http::Call call(std::string method, std::string url, std::string_view token,
                                const Value& body = {}) const;
  // For the pipelines service. `path` is below _apis/distributedtask.
  [[nodiscard]] http::Call pipelines_call(std::string method, std::string_view base,
                                          std::string_view path, std::string_view api_version,
                                          std::string_view token, const Value& body = {}) const;

  // What to do when the server finds our version too old.
  [[nodiscard]] std::string version_advice() const;

 private:
  http::Client& client_;
  std::string version_;
};

// How far the server's clock is ahead of ours, if its reply has a date.
std::optional<Duration> clock_difference(const http::Reply& reply);

}  // namespace stoker::queue::github
