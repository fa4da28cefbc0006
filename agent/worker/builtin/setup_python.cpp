#include "agent/source/python.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/step_tools.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

constexpr std::size_t kLargestVersionFile = 4096;

Result<source::VersionSpec> spec_from(const StringMap& inputs, const Path& workspace) {
  auto text = inputs.get("python-version");
  if (const auto file = workspace / ".python-version"; text.empty() && platform::is_file(file)) {
    STOKER_LET(bytes, platform::read_file(file, kLargestVersionFile));
    text = decode_text(bytes);
  }
  if (auto spec = source::VersionSpec::parse(text.empty() ? "3" : text)) return std::move(*spec);
  return input_error(
      concat("The built-in actions/setup-python does not support the version '", trim(text), "'"),
      "Write one version of CPython, such as '3.x', '3.12' or '3.12.4'.");
}

void export_variables(RunningStep& step, const source::Python& python) {
  auto& state = step.job.state;
  const auto prefix = python.prefix.string();
  const auto libraries = python.prefix / "lib";
  state.environment.set("pythonLocation", prefix);
  state.environment.set("PKG_CONFIG_PATH", (libraries / "pkgconfig").string());
  for (const auto* name : {"Python_ROOT_DIR", "Python2_ROOT_DIR", "Python3_ROOT_DIR"}) {
    state.environment.set(name, prefix);
  }
  if (python.needs_library_path) {
    const auto earlier = step.process_environment().get("LD_LIBRARY_PATH");
    state.environment.set("LD_LIBRARY_PATH",
                          concat(libraries.string(), earlier.empty() ? "" : ":", earlier));
  }
  state.add_path(prefix);
  state.add_path(python.scripts().string());
}

Task<Result<>> run_setup_python(RunningStep& step, const StringMap& inputs) {
  const auto& places = step.job.places();
  STOKER_CO_LET(spec, spec_from(inputs, places.workspace));
  const auto architecture = to_lower(platform::system().architecture);
  if (const auto& wanted = inputs.get("architecture");
      !wanted.empty() && to_lower(wanted) != architecture) {
    co_return input_error(concat("The built-in actions/setup-python has no Python for ", wanted,
                                 " on this ", architecture, " machine"));
  }
  const source::PythonRequest request{spec, places.tool_cache, architecture,
                                      step.temporary_path("-python")};
  StepTools tools(step);
  step.log.begin_group("Installed versions");
  const auto python = co_await source::provide_python(tools, request);
  const auto version = python ? source::format_version(python->version) : "";
  if (python) step.log.info(concat("Successfully set up CPython (", version, ")"));
  step.log.end_group();
  if (!python) co_return python.error();

  if (is_on(inputs.get("update-environment"))) export_variables(step, *python);
  step.outputs.set("python-version", version);
  step.outputs.set("python-path", python->interpreter().string());
  co_return success();
}

}  // namespace

const Builtin& builtin_setup_python() {
  using enum Builtin::Input::Use;
  static const Builtin kSetupPython{
      "actions/setup-python",
      {{"python-version"},
       {"python-version-file", "", default_only},
       {"cache"},
       {"architecture"},
       {"check-latest", "false"},
       {"token", "github.token"},
       {"cache-dependency-path"},
       {"update-environment", "true"},
       {"allow-prereleases", "false"},
       {"freethreaded", "false", default_only},
       {"pip-version", "", default_only},
       {"pip-install", "", default_only}},
      [](const RunningStep&, const StringMap&) { return std::string(); },
      run_setup_python};
  return kSetupPython;
}

}  // namespace stoker::worker
