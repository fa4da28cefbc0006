#pragma once

#include <functional>

#include "agent/fetch/context.hpp"

namespace stoker::worker {

// All that a built-in action may know of its step and its job, and do to them.
class BuiltinStep {
 public:
  using PostStage = std::function<Task<Result<>>(BuiltinStep&, const fetch::Context&)>;

  virtual ~BuiltinStep() = default;

  [[nodiscard]] virtual const Job& job() const = 0;
  [[nodiscard]] virtual const Value& github() const = 0;  // That context.
  [[nodiscard]] virtual const std::string& uses() const = 0;
  [[nodiscard]] virtual const Path& workspace() const = 0;
  // As the step's own programs would get it, which may be in a container.
  [[nodiscard]] virtual std::string variable(std::string_view name) const = 0;
  // Of those that the job declares and those that the runner has.
  [[nodiscard]] virtual Strings variable_names() const = 0;
  // Whether those programs find this machine's `file` under the same name.
  [[nodiscard]] virtual bool shares(const Path& file) const = 0;
  [[nodiscard]] virtual std::string name_for_programs(const Path& file) const = 0;

  virtual void info(std::string_view line) = 0;
  virtual void warning(std::string_view message) = 0;
  virtual void mask(std::string_view secret) = 0;

  virtual void set_output(std::string_view name, std::string value) = 0;
  // The next four are for later steps.
  virtual void export_variable(std::string_view name, std::string value) = 0;
  virtual void add_path(std::string_view folder) = 0;
  // {"problemMatcher": [...]}. Each replaces any of the same owner.
  virtual Result<> add_matchers(const Value& document) = 0;
  // Scripts with this extension read `file` first.
  virtual void set_shell_hook(std::string_view extension, const Path& file) = 0;

  // Shared with the post stage.
  virtual StringMap& state() = 0;
  // It runs at the end of the job, however that ends.
  virtual void set_post_stage(PostStage work) = 0;

  // The job goes on in an empty workspace. False if it cannot, because containers have mounted
  // this one.
  virtual Result<bool> move_to_fresh_workspace() = 0;
};

}  // namespace stoker::worker
