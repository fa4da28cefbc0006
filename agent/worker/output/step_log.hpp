#pragma once

#include <array>
#include <map>
#include <vector>

#include "agent/diagnosis/stop.hpp"
#include "agent/executor/log.hpp"
#include "agent/journal/writer.hpp"

namespace stoker::worker {

// What the logs of a job's steps share.
struct JobLog {
  journal::Writer& writer;
  bool debug = false;
  bool output_withheld = false;  // A secret could not be registered, so nothing is safe to show.
  std::map<int, std::vector<diagnosis::Stop>> stops;  // By step number.
  std::map<int, std::uint64_t> last_retries;          // Likewise: the log's size when it began.
  // What the journal's events hold so far, which their readers keep in memory.
  std::size_t summary_bytes = 0;
  std::size_t annotation_bytes = 0;
};

// One step's part of the journal, from its beginning to its end. The steps inside a composite
// action share the outer step's.
class StepLog final : public executor::Log {
 public:
  StepLog(JobLog& job_log, int number, std::string_view name, journal::StepKind kind);

  void rename(std::string_view name);
  void end(Conclusion conclusion);

  // What the step had said of itself before a try.
  struct Checkpoint {
    std::size_t stops = 0;
    std::size_t reports = 0;
    std::array<int, 3> annotations_kept{};
  };
  // From then on, its annotations and summaries go into the journal only when it ends.
  Checkpoint begin_try();
  // Only that try's lines stay, and none of them can be why the step fails.
  void forget_try(const Checkpoint& before);

  void info(std::string_view text) override { write("", text); }
  void output(const journal::Line& line, std::size_t& hidden) override;
  void debug(std::string_view text) override;
  void begin_group(std::string_view title) override { write("##[group]", title); }
  void end_group() override { write("##[endgroup]", ""); }
  // "title:" and the entries under it. Nothing if there are none.
  void list(std::string_view title, const StringMap& entries);

  void error(std::string_view message) override;
  void error(const Error& failure) { error(failure.one_line()); }
  // An error that says why the runner stops the step. A diagnosis takes no other line for that.
  void explain_stop(std::string_view message);
  // The same as an annotation, for which the log has only a plain line.
  void annotate_stop(std::string_view message);
  std::vector<diagnosis::Stop>& stops() { return job_.stops[number_]; }
  void warning(std::string_view message) override;
  // The log shows `line` if one is given, and else the message.
  void annotate(Annotation annotation, std::string_view line = {});
  void summarize(std::string_view markdown);
  void add_usage(const platform::Usage& usage) { usage_ += usage; }

  void mask(std::string_view secret) override { job_.writer.masker().add(secret); }
  [[nodiscard]] std::string masked(std::string_view text) const {
    return job_.writer.masker().mask(text);
  }

  [[nodiscard]] JobLog& job() const { return job_; }
  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  // The step's name and its last error, for saying why a job failed.
  [[nodiscard]] std::string explanation() const;

 private:
  void write(std::string_view tag, std::string_view text);
  void report(journal::Happening what);

  JobLog& job_;
  int number_;
  std::int64_t lines_ = 0;
  std::string name_;
  std::string last_error_;
  platform::Usage usage_;
  std::array<int, 3> annotations_kept_{};
  bool may_be_retried_ = false;
  std::vector<journal::Happening> reports_;  // Those that wait for its end.
};

}  // namespace stoker::worker
