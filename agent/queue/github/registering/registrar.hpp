#pragma once

#include "agent/queue/github/protocol.hpp"
#include "agent/queue/github/registering/registration.hpp"

namespace stoker::queue::github {

// A repository, organisation or enterprise.
struct Scope {
  std::string url;
  std::string api;         // The API's root.
  std::string path;        // Below that, such as "repos/octo/app".
  bool is_hosted = false;  // By GitHub itself.

  static Result<Scope> parse(std::string_view url, bool force_enterprise_server);
};

struct Credential {
  enum class Kind : std::uint8_t { runner_token, personal_token };

  Kind kind = Kind::runner_token;
  std::string token;
};

struct RunnerGroup {
  std::int64_t id = 0;
  std::string name;
};

struct NewRunner {
  std::string name;
  RunnerGroup group;
  Strings labels;
  bool has_default_labels = true;
  bool is_ephemeral = false;
  std::int64_t replaces = 0;
};

// Adds runners to GitHub and removes them, in whichever of its two ways the server asks for.
class Registrar {
 public:
  Registrar(const Protocol& protocol, Scope scope)
      : protocol_(protocol), scope_(std::move(scope)) {}

  // Comes first.
  enum class Purpose : std::uint8_t { add, remove };
  Task<Result<>> sign_in(const Credential& credential, Purpose purpose);

  // An empty name is the default group.
  Task<Result<RunnerGroup>> find_group(const std::string& name);
  // The runner's id, or 0.
  Task<Result<std::int64_t>> find_runner(const std::string& name);
  Task<Result<Registration>> add(const NewRunner& runner);
  // One that is already gone is no error.
  Task<Result<>> remove(std::int64_t id);

 private:
  Task<Result<std::string>> runner_token_for(const std::string& personal_token, Purpose purpose);
  Task<Result<Registration>> add_through_pipelines(const NewRunner& runner, Registration made);
  Task<Result<Registration>> add_through_admin(const NewRunner& runner, Registration made);

  [[nodiscard]] http::Call api_call(std::string method, std::string_view path,
                                    const Value& body = {}) const;
  [[nodiscard]] http::Call pools_call(std::string method, std::string_view path,
                                      const Value& body = {}) const;
  Task<Result<http::Reply>> send(http::Call call);
  Task<Result<Value>> fetch(http::Call call);

  const Protocol& protocol_;
  Scope scope_;
  std::string runner_token_;
  std::string tenant_token_;
  std::string pipelines_url_;
  bool uses_admin_flow_ = false;
};

}  // namespace stoker::queue::github
