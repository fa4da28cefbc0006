#pragma once

#include <optional>

#include "tests/e2e/harness.hpp"

namespace stoker::testing {

// Runs the server in fake/ beside each test. stoker reaches it as https://github.test, through the
// proxy, and trusts its certificate.
class WithFakeGitHub : public EndToEnd {
 protected:
  static constexpr const char* kUrl = "https://github.test/octo/app";

  void SetUp() override;

  // `request` is JSON, in which strings may have single quotes. See control() in fake/github.py.
  Value control(std::string_view request) const;  // NOLINT(modernize-use-nodiscard)
  // `condition` is Python, over the lists jobs, runners and calls. Gives the state.
  Value until(std::string_view condition) const;  // NOLINT(modernize-use-nodiscard)

  // A job's message, with a step for each of `steps`. `more` has further members, in JSON.
  [[nodiscard]] static std::string job_message(const Strings& steps, std::string_view more = "{}");
  // These give a step's members. `more` is as above, without the braces.
  [[nodiscard]] static std::string script(std::string_view text, std::string_view more = {});
  [[nodiscard]] static std::string action(std::string_view repository, std::string_view more = {});
  void queue(const Strings& steps, std::string_view more = "{}") const;
  // Waits for the latest job, and gives its record.
  [[nodiscard]] Value completed() const;

  [[nodiscard]] Finished register_runner(Strings options = {}) const;
  // Registers, unless that has been done, and returns once the daemon listens.
  [[nodiscard]] Program start_listening(Strings options = {}) const;

  [[nodiscard]] static std::string log_of(const Value& job) {
    return job["blobs"]["job"].to_string();
  }
  // "name=conclusion" for each step, joined with "|".
  [[nodiscard]] static std::string steps_of(const Value& job);

  std::optional<Program> server_;
  std::string tls_port_;
  std::string plain_port_;
  Path root_ = box_.path() / "root.pem";
};

}  // namespace stoker::testing
