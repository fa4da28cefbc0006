#pragma once

#include <array>

#include "agent/journal/writer.hpp"

namespace stoker::worker {

// One step's part of the journal, from its beginning to its end. The steps inside a composite
// action share the outer step's.
class StepLog {
 public:
  StepLog(journal::Writer& journal, int number, std::string_view name, bool debug);

  void rename(std::string_view name) { name_ = journal_.masker().mask(name); }
  void end(Conclusion conclusion);

  void info(std::string_view text) { write("", text); }
  // A line of a program, as the journal takes it.
  void output(const journal::Line& line, std::size_t& hidden);
  void debug(std::string_view text);
  void begin_group(std::string_view title) { write("##[group]", title); }
  void end_group() { write("##[endgroup]", ""); }
  // "title:" and the entries under it. Nothing if there are none.
  void list(std::string_view title, const StringMap& entries);

  void error(std::string_view message);
  void error(const Error& failure) { error(failure.one_line()); }
  void warning(std::string_view message);
  // The log shows `line` if one is given, and else the message.
  void annotate(Annotation annotation, std::string_view line = {});
  void summarize(std::string_view markdown);
  void add_usage(const platform::Usage& usage) { usage_ += usage; }

  [[nodiscard]] const std::string& name() const { return name_; }
  // The step's name and its last error, for saying why a job failed.
  [[nodiscard]] std::string explanation() const;

 private:
  void write(std::string_view tag, std::string_view text);

  journal::Writer& journal_;
  int number_;
  bool debug_;
  std::int64_t lines_ = 0;
  std::string name_;
  std::string last_error_;
  platform::Usage usage_;
  std::array<int, 3> annotations_kept_{};
};

}  // namespace stoker::worker
