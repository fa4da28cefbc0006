#include "agent/fetch/tools/python.hpp"

#include <set>

#include "agent/fetch/cache/replica.hpp"
#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/fetch/tools/python_builds.hpp"
#include "common/crypto/crypto.hpp"
#include "common/text/unicode.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

constexpr int kNewestMinorTried = 20;

// One that is not the job's own.
struct Installed {
  Path program;
  Release version;
  Path prefix;
  StringMap environment;  // What it needs to start.
  bool has_pip = true;
  bool has_headers = true;
  Path packages;  // Where a system's Python has pip.
};

// The version, the prefix, words for what it has, and where pip is.
constexpr std::string_view kProbe = R"(import importlib.util as u, os, sys, sysconfig as c
v = sys.version_info
print('%d.%d.%d' % v[:3] + ('' if v[3] == 'final' else '-%s.%d' % (v[3].replace('candidate', 'rc'), v[4])))
print(sys.base_prefix)
print(sys.implementation.name, 'pip' * bool(u.find_spec('pip')), 'free' * bool(c.get_config_var('Py_GIL_DISABLED')),
      'headers' * os.path.exists(c.get_path('include') + '/Python.h'), 'venv' * (sys.prefix != sys.base_prefix))
print(os.path.dirname(os.path.dirname(u.find_spec('pip').origin)) if u.find_spec('pip') else '-'))";

// Shows an environment the base's pip and setuptools, and none of its other packages: pip would
// take those for installed. The links stay outside the environment, where pip removes nothing.
Result<> lend_pip(const Path& packages, const Path& prefix) {
  const auto links = Path(prefix).concat("-pip");
  STOKER_TRY(platform::make_directory(links));
  STOKER_LET(entries, platform::list_directory(packages));
  for (const auto& entry : entries) {
    const auto name = entry.filename().string();
    const auto package = name.substr(0, name.find('-'));
    if (platform::is_folder(entry) && (package == "pip" || package == "setuptools" ||
                                       package == "pkg_resources" || package == "_distutils_hack"))
      STOKER_TRY(platform::link_directory(entry, links / name));
  }
  auto library = prefix / "Lib";
  if (!platform::system().is_windows()) {
    STOKER_LET(series, platform::list_directory(prefix / "lib"));
    if (!series.empty()) library = series.front();
  }
  // Relative, because the file is read in the locale's encoding.
  const auto site = library / "site-packages";
  return platform::write_file(site / "stoker.pth", links.lexically_relative(site).string() + "\n");
}

// For a file system that has no links.
Result<> lend_all_packages(const Path& prefix) {
  constexpr std::size_t kLargestFile = 65536;
  STOKER_LET(settings, platform::read_file(prefix / "pyvenv.cfg", kLargestFile));
  return platform::write_file(prefix / "pyvenv.cfg", replace_all(settings, "site-packages = false",
                                                                 "site-packages = true"));
}

class PythonFinder {
 public:
  PythonFinder(const Context& context, const PythonRequest& request)
      : context_(context), request_(request) {}

  Task<Result<Python>> find() {
    const auto cached = in_tool_cache();
    if (cached && !request_.wants_latest) co_return co_await wrap(*cached);
    const auto own = co_await on_path();
    if (own && own->has_headers && !request_.wants_latest) co_return co_await wrap(*own);

    auto provisioned = co_await provision();
    if (provisioned || context_.stop.stop_requested()) co_return provisioned;
    if (const auto& other = cached ? cached : own) {
      context_.runner.say(concat("No other Python can be fetched: ", provisioned.error().message));
      co_return co_await wrap(*other);
    }
    co_return machine_error(concat("Python ", request_.text, " is neither in the tool cache ",
                                   context_.settings.tool_cache, " nor on PATH (found: ",
                                   seen_.empty() ? "none" : join(seen_, ", "),
                                   "), and cannot be fetched: ", provisioned.error().message),
                            "Check the version, or install it on this machine.");
  }

 private:
  std::optional<Installed> in_tool_cache() {
    std::optional<Installed> best;
    for (const auto& tool :
         ToolCache::list(context_.settings.tool_cache, "Python", architecture_for(request_))) {
      const auto version = Release::parse(tool.version);
      if (!version) continue;
      seen_.push_back(concat(tool.version, " in the tool cache"));
      if (!request_.range.matches(*version) || (best && *version < best->version)) continue;
      best = {Python{.prefix = tool.folder}.interpreter(),
              *version,
              tool.folder,
              {{"LD_LIBRARY_PATH", (tool.folder / "lib").string()}}};
    }
    return best;
  }

  // Only the runner's PATH counts: the job's may lead to a Python that an earlier step has set up.
  Task<std::optional<Installed>> on_path() {
    Strings names{"python3", "python"};
    for (int minor = kNewestMinorTried; minor > 0; --minor) {
      if (request_.range.may_match_series(3, minor))
        names.push_back(concat("python3.", minor, request_.is_free_threaded ? "t" : ""));
    }
    std::optional<Installed> best;
    std::set<Path> tried;
    for (const auto& name : names) {
      const auto program = context_.runner.find_for_runner(name);
      if (!program || !tried.insert(platform::resolve(*program)).second) continue;
      const auto found = co_await probe(*program);
      if (!found) continue;
      seen_.push_back(concat(found->version.text(), " at ", program->string(),
                             found->has_pip ? "" : " without pip"));
      if (!found->has_pip || !request_.range.matches(found->version)) continue;
      if (found->has_headers) co_return found;
      if (!best) best = found;
    }
    co_return best;
  }

  // Nothing for another kind of Python, or one that does not run, such as a stale shim.
  Task<std::optional<Installed>> probe(Path program) {
    Invocation ask{
        program.string(), {"-I", "-c", std::string(kProbe)}, context_.temp, {}, Echo::nothing};
    const auto answer = co_await context_.runner.run(std::move(ask));
    const auto lines = answer ? split_lines(*answer) : std::vector<std::string_view>();
    const auto version = lines.size() == 4 ? Release::parse(lines[0]) : std::nullopt;
    if (!version || !contains(lines[2], "cpython") ||
        contains(lines[2], "free") != request_.is_free_threaded)
      co_return std::nullopt;
    // A new environment sees the pip of the base, not that of another environment.
    const bool has_pip = contains(lines[2], "pip") && !contains(lines[2], "venv");
    co_return Installed{program,
                        *version,
                        to_valid_utf8(lines[1]),
                        {},
                        has_pip,
                        contains(lines[2], "headers"),
                        to_valid_utf8(lines[3])};
  }

  // What the job installs lands in the environment, so the Python itself is never changed.
  // Borrowing its pip takes a hundredth of the time of installing one.
  Task<Result<Python>> wrap(const Installed& base) {
    const auto prefix =
        context_.temp /
        concat("python-", sha256_hex(base.prefix.string() + base.version.text()).substr(0, 8));
    const bool is_cached = !base.environment.empty();
    const Python python{base.version, prefix, (is_cached ? base.prefix : prefix) / "lib",
                        base.prefix / "lib/pkgconfig"};
    context_.runner.say(concat("Using ", base.program.string(), " through a virtual environment"));
    if (is_cached) ToolCache::mark_as_used(base.prefix);
    if (platform::path_exists(python.interpreter())) co_return python;  // An earlier step made it.

    Invocation create{base.program.string(),
                      {"-m", "venv", "--without-pip", prefix.string()},
                      context_.temp,
                      base.environment};
    if (is_cached) create.arguments.emplace_back("--system-site-packages");
    STOKER_CO_TRY(co_await context_.runner.run(std::move(create)));
    if (!is_cached && !lend_pip(base.packages, prefix)) STOKER_CO_TRY(lend_all_packages(prefix));
    STOKER_CO_TRY(write_pip_launchers(python));
    co_return python;
  }

  Task<Result<Python>> provision() {
    const auto inputs = concat(request_.range.for_conda(), " ", architecture_for(request_));
    const Cache::Key key{"python", Cache::name_for("python", inputs)};
    if (request_.wants_latest && context_.settings.conda_refresh > Duration())
      co_await context_.cache.expire(key, context_.settings.conda_refresh, context_.stop);
    const Cache::Fill install = [&](const Path& prefix) {
      return install_python(context_, request_, prefix);
    };
    STOKER_CO_LET(prefix, co_await obtain_replica(context_, key, install));
    auto python = installed_python(prefix);
    if (!python) context_.cache.distrust(key);
    co_return python;
  }

  const Context& context_;
  const PythonRequest& request_;
  Strings seen_;
};

}  // namespace

std::optional<PythonRequest> PythonRequest::parse(const std::string& version,
                                                  bool allows_prereleases, bool free_threaded) {
  auto plain = replace_all(version, "t-dev", "-dev");
  if (plain.ends_with('t')) plain.pop_back();
  const auto parsed = VersionRange::parse(plain, allows_prereleases);
  if (!parsed) return std::nullopt;
  return PythonRequest{version, *parsed, free_threaded || plain != version};
}

Path Python::scripts() const {
  return prefix / (platform::system().is_windows() ? "Scripts" : "bin");
}

// On Windows only a virtual environment has it among its scripts.
Path Python::interpreter() const {
  if (!platform::system().is_windows()) return scripts() / "python";
  return (platform::is_file(prefix / "pyvenv.cfg") ? scripts() : prefix) / "python.exe";
}

Task<Result<Python>> provide_python(const Context& context, const PythonRequest& request) {
  PythonFinder finder(context, request);
  co_return co_await finder.find();
}

}  // namespace stoker::fetch
