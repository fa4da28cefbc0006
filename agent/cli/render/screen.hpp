#pragma once

#include <deque>
#include <map>

#include "agent/cli/command.hpp"

namespace stoker::cli {

// Whether standard output is a terminal that wants colour.
bool is_colourful();
// `codes` are those of an SGR sequence, such as "1;31". The text stays plain unless is_colourful().
std::string painted(std::string_view codes, std::string_view text);

// Turns jobs' logs into what standard output should get. On a terminal that is coloured, with
// groups folded and a status line for each running job. Elsewhere it is the log as it stands.
class Screen {
 public:
  static Option option();
  // With `names_jobs`, each line starts with its job's name.
  Screen(const Arguments& arguments, bool names_jobs);

  // `bytes` may end anywhere.
  std::string show(std::int64_t job, std::string_view name, std::string_view bytes);
  std::string end(std::int64_t job);
  // Takes the status lines away until the next text, for another to use the screen.
  std::string step_aside();

 private:
  struct Job {
    std::string name;
    std::string partial_line;
    std::string activity;  // The title of its latest group.
    bool is_folding = false;
    std::deque<std::string> folded;  // The last lines of that group.
  };

  void take(Job& job, std::string_view line, std::string& out) const;
  void write(const Job& job, std::string_view text, std::string& out) const;
  std::string with_status_lines(std::string_view text);

  bool names_jobs_;
  bool is_rich_;
  bool folds_;
  std::map<std::int64_t, Job> jobs_;
  std::size_t status_lines_ = 0;
};

}  // namespace stoker::cli
