#pragma once

#include "agent/daemon/api/control_api.hpp"

namespace stoker::daemon {

// Decides who may ask what on the control port, and serves the page's own files.
class AccessControl final : public http::Handler {
 public:
  // `host` is a name by which others may reach the daemon, or empty.
  AccessControl(ControlApi& api, std::string token, std::string host)
      : api_(api), token_(std::move(token)), host_(std::move(host)) {}

  Task<http::Response> handle(const http::Request& request, http::Caller& caller) override;

 private:
  [[nodiscard]] bool is_addressed_to_us(const http::Request& request) const;

  ControlApi& api_;
  std::string token_;
  std::string host_;
};

// Where the page is. The path holds a token of its own, which cannot submit or drain, because
// browsers remember addresses.
std::string page_path_for(std::string_view token);

}  // namespace stoker::daemon
