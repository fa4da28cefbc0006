#include "agent/source/python.hpp"

#include <algorithm>

#include "common/crypto.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::source {
namespace {

constexpr int kNewestMinorTried = 20;

class PythonFinder {
 public:
  PythonFinder(ProgramRunner& runner, const PythonRequest& request)
      : runner_(runner), request_(request), cache_(request.tool_cache / "Python") {}

  Task<Result<Python>> find() {
    STOKER_CO_TRY(platform::make_directory(request_.scratch));
    if (auto cached = from_cache()) co_return std::move(*cached);
    for (const auto& program : system_pythons()) {
      const auto version = co_await version_of(program);
      if (!version) continue;
      if (request_.spec.matches(*version)) co_return co_await wrap(program, *version);
      seen_.push_back(concat(format_version(*version), " at ", program.string()));
    }
    for (const auto* installer : {"micromamba", "mamba", "conda"}) {
      if (runner_.find(installer)) co_return co_await provision(installer);
    }
    co_return machine_error(
        concat("Python ", request_.spec.text(), " is neither in ", cache_.string(),
               " nor on PATH (found: ", seen_.empty() ? "none" : join(seen_, ", "), ")"),
        "Install it, or put micromamba, mamba or conda on PATH so that it can be fetched.");
  }

 private:
  // The layout is that of actions/toolkit, so the real action shares the cache.
  [[nodiscard]] Path marker_in(const Path& folder) const {
    return folder / (request_.architecture + ".complete");
  }

  std::optional<Python> from_cache() {
    std::optional<Python> best;
    const auto folders = platform::list_directory(cache_);
    for (const auto& folder : folders ? *folders : std::vector<Path>()) {
      const auto version = parse_version(folder.filename().string());
      const auto prefix = folder / request_.architecture;
      if (!version || !platform::path_exists(marker_in(folder)) || !platform::is_folder(prefix))
        continue;
      seen_.push_back(concat(format_version(*version), " in the tool cache"));
      if (!request_.spec.matches(*version) || (best && *version < best->version)) continue;
      // conda's builds need no library path, and theirs would shadow the system's libraries.
      best =
          Python{*version, prefix,
                 !platform::is_folder(prefix / "conda-meta") && !platform::system().is_windows()};
    }
    return best;
  }

  [[nodiscard]] std::vector<Path> system_pythons() const {
    Strings names{"python3", "python"};
    for (int minor = kNewestMinorTried; minor > 0; --minor)
      names.push_back(concat("python3.", minor));
    std::vector<Path> programs;
    for (const auto& name : names) {
      if (const auto program = runner_.find(name)) programs.push_back(*program);
    }
    return programs;
  }

  Task<Result<std::string>> ask(const Path& python, std::string_view code) {
    return runner_.run(
        {python.string(), {"-I", "-c", std::string(code)}, request_.scratch, {}, Echo::nothing});
  }

  // Nothing for a program that does not run, such as a version manager's stale shim.
  Task<std::optional<Version>> version_of(Path python) {
    const auto answer =
        co_await ask(python, "import sys; print('%d.%d.%d' % sys.version_info[:3])");
    co_return answer ? parse_version(*answer) : std::nullopt;
  }

  // What the job installs lands in the environment, so the system's Python is never changed.
  // Borrowing the system's pip takes a hundredth of the time of installing one.
  Task<Result<Python>> wrap(Path program, Version version) {
    const Python python{std::move(version), request_.scratch};
    runner_.say(concat("Using ", program.string(), " through a virtual environment"));
    Invocation create{
        program.string(),
        {"-m", "venv", "--without-pip", "--system-site-packages", python.prefix.string()},
        request_.scratch};
    STOKER_CO_TRY(co_await runner_.run(std::move(create)));
    for (const auto* name : {"pip", "pip3"}) {
      const auto script = python.scripts() / name;
      STOKER_CO_TRY(
          platform::write_file(script, "#!/bin/sh\nexec \"${0%/*}/python\" -m pip \"$@\"\n"));
      STOKER_CO_TRY(platform::make_executable(script));
      if (!platform::system().is_windows()) continue;
      STOKER_CO_TRY(
          platform::write_file(Path(script).concat(".cmd"), "@\"%~dp0python.exe\" -m pip %*\r\n"));
    }
    co_return python;
  }

  // A conda environment cannot be moved, and its version is known only once it is made. So it is
  // made aside, and the cache gets a link to it.
  Task<Result<Python>> provision(std::string installer) {
    const auto home = cache_ / ".conda" / concat(request_.architecture, "-", random_hex(6));
    STOKER_CO_TRY(platform::make_directory(home.parent_path()));
    auto entered = co_await install_into(home, installer);
    if (!entered || !*entered) STOKER_CO_TRY(platform::remove_tree(home));
    if (!entered)
      co_return entered.error().during(
          concat("Cannot get Python ", request_.spec.text(), " from conda-forge"));
    if (auto cached = from_cache()) co_return std::move(*cached);
    co_return machine_error(
        concat(installer, " installed another Python than ", request_.spec.text()));
  }

  // False if another job has put the same version into the cache meanwhile.
  Task<Result<bool>> install_into(const Path& home, const std::string& installer) {
    Invocation create{
        installer,
        {"create", "--yes", "--quiet", "--prefix", home.string(), "--override-channels",
         "--channel", "conda-forge", concat("python=", request_.spec.text()), "pip"},
        request_.scratch};
    STOKER_CO_TRY(co_await runner_.run(std::move(create)));
    const Python installed{.prefix = home};
    const auto version = co_await version_of(installed.interpreter());
    if (!version) co_return machine_error("the Python that was installed does not run");

    const auto folder = cache_ / format_version(*version);
    const auto prefix = folder / request_.architecture;
    STOKER_CO_TRY(platform::make_directory(folder));
    // A link appears whole or not at all. Anything else without its marker is a broken download.
    const bool usable = platform::is_folder(prefix) &&
                        (platform::is_link(prefix) || platform::path_exists(marker_in(folder)));
    if (!usable) STOKER_CO_TRY(platform::remove_tree(prefix));
    const auto linked = platform::link_directory(home, prefix);
    if (!linked && !platform::is_folder(prefix)) co_return linked.error();
    STOKER_CO_TRY(platform::write_file(marker_in(folder), ""));
    co_return linked.has_value();
  }

  ProgramRunner& runner_;
  const PythonRequest& request_;
  Path cache_;
  Strings seen_;
};

}  // namespace

Path Python::scripts() const {
  return prefix / (platform::system().is_windows() ? "Scripts" : "bin");
}

// On Windows only a virtual environment has it among its scripts.
Path Python::interpreter() const {
  if (!platform::system().is_windows()) return scripts() / "python";
  return (platform::is_file(prefix / "pyvenv.cfg") ? scripts() : prefix) / "python.exe";
}

Task<Result<Python>> provide_python(ProgramRunner& runner, const PythonRequest& request) {
  PythonFinder finder(runner, request);
  co_return co_await finder.find();
}

}  // namespace stoker::source
