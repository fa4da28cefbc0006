#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/ordered_map.hpp"

namespace stoker::worker {

// A line of the form "::name key=value,key=value::data", or the older "##[name key=value;...]data".
// Finding one allocates nothing; its parts are decoded on request.
class WorkflowCommand {
 public:
  // The forms that `line` has, whatever their names.
  static std::optional<WorkflowCommand> current_form_in(std::string_view line);
  static std::optional<WorkflowCommand> legacy_form_in(std::string_view line);

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] StringMap properties() const;
  [[nodiscard]] std::string data() const;

 private:
  WorkflowCommand(const Halves& head_and_data, bool legacy);

  std::string_view name_;
  std::string_view properties_;
  std::string_view data_;
  bool legacy_;
};

}  // namespace stoker::worker
