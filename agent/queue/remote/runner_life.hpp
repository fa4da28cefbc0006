#pragma once

#include "agent/queue/remote/claim.hpp"
#include "agent/queue/server_state.hpp"
#include "agent/queue/slots.hpp"

namespace stoker::queue::remote {

// A registration's life in one daemon: whether it takes jobs, when it is over, and whether its
// files go with it. Pure.
class RunnerLife {
 public:
  explicit RunnerLife(bool is_ephemeral) : use_(is_ephemeral ? Use::one_job : Use::unlimited) {}

  // True if it has changed.
  bool set_demand(Demand demand);
  void begin_job();
  void end_job(Settlement settlement);
  // The server has withdrawn the only offer that an ephemeral runner gets.
  void spend();
  // The server wants no more of the runner. The jobs that it has run on.
  void dismiss();
  void end() { course_ = Course::ended; }

  [[nodiscard]] Demand demand() const { return demand_; }
  [[nodiscard]] bool is_spent() const { return use_ == Use::spent || use_ == Use::spent_but_owing; }
  [[nodiscard]] bool takes_jobs() const;
  [[nodiscard]] bool has_ended() const { return course_ == Course::ended; }
  [[nodiscard]] bool should_erase_registration() const;
  [[nodiscard]] ServerState state(bool is_connected, bool is_in_trouble) const;

 private:
  enum class Use : std::uint8_t {
    unlimited,
    one_job,
    spent,
    spent_but_owing,  // A later daemon needs its files to report the job.
  };
  enum class Course : std::uint8_t { serving, dismissed, ended };

  Use use_;
  Course course_ = Course::serving;
  Demand demand_ = Demand::none;
  int jobs_ = 0;
};

}  // namespace stoker::queue::remote
