#pragma once

#include "tests/e2e/harness.hpp"

namespace stoker::testing {

// One way of running stoker, and the level that it must come to.
struct Installation {
  std::string name;
  std::string level;
  bool is_root = false;
  bool has_job_user = false;

  friend std::ostream& operator<<(std::ostream& out, const Installation& one) {
    return out << one.name;
  }
};

// A daemon with default settings and two slots. Jobs share only $SHARED with the test, where
// "gate" is a FIFO. If the tests have root, $BOX/data is mounted on /srv.
class AtEachLevel : public EndToEnd, public ::testing::WithParamInterface<Installation> {
 protected:
  void SetUp() override;

  [[nodiscard]] static const std::string& level() { return GetParam().level; }
  // Below that, a job can reach all that its account can.
  [[nodiscard]] static bool denies_access();
  void start_daemon(Strings options = {});
  void stop_daemon();
  // What the job's steps have printed after "> " is in seen().
  [[nodiscard]] RunResult submit(std::string_view keys, const Strings& options = {});
  [[nodiscard]] Program start_job(std::string_view keys, const Strings& options = {});
  [[nodiscard]] static RunResult finish_job(Program& submitted);
  [[nodiscard]] Strings as_fork() const;
  [[nodiscard]] Path work_folder() const;

  std::optional<Program> daemon_;
  bool has_root_ = false;

 private:
  void give_files_to_account() const;
};

}  // namespace stoker::testing
