#pragma once

#include "agent/daemon/api/control_api.hpp"

namespace stoker::daemon {

// Decides who may ask what on the control port, and serves the page's own files.
class AccessControl final : public http::Handler {
 public:
  AccessControl(ControlApi& api, std::string token, const PageAddress& page)
      : api_(api), token_(std::move(token)), page_(page) {}

  Task<http::Response> handle(const http::Request& request, http::Caller& caller) override;

 private:
  [[nodiscard]] bool is_addressed_to_us(const http::Request& request) const;
  Task<http::Response> answer_viewer(http::Request request, http::Caller& caller);

  ControlApi& api_;
  std::string token_;
  const PageAddress& page_;
};

}  // namespace stoker::daemon
