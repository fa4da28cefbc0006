#include "agent/fetch/tools/python.hpp"

#include "agent/fetch/cache/replica.hpp"
#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/fetch/tools/python_assembly.hpp"
#include "agent/fetch/tools/python_builds.hpp"
#include "agent/fetch/tools/python_on_path.hpp"
#include "agent/fetch/tools/python_relocation.hpp"
#include "common/async/off_loop.hpp"
#include "platform/machine.hpp"
#include "platform/overlay.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

// Such as a virtual environment, or links to the system's Python. pip would install elsewhere.
bool leads_elsewhere(const Python& python) {
  return platform::is_file(python.prefix / "pyvenv.cfg") ||
         (platform::is_file(python.interpreter()) &&
          !platform::is_inside(platform::resolve(python.interpreter()),
                               platform::resolve(python.prefix)));
}

// The mount point outlasts the job, so its marker is a link that then leads nowhere.
Result<> mark_as_complete(const Path& prefix) {
  constexpr std::string_view kInner = ".complete";
  const auto marker = Path(prefix).concat(kInner);
  STOKER_TRY(platform::write_file(prefix / kInner, ""));
  if (platform::path_exists(marker)) return success();
  return platform::link_directory(prefix.filename() / kInner, marker);
}

class PythonFinder {
 public:
  PythonFinder(const Context& context, const PythonRequest& request, Path tool_cache)
      : context_(context), request_(request), tool_cache_(std::move(tool_cache)) {}

  Task<Result<Python>> find() {
    const auto cached = in_tool_cache();
    if (cached && !request_.wants_latest) co_return co_await from_tool_cache(*cached);
    STOKER_CO_LET(on_path, co_await find_python_on_path(context_, request_));
    const auto& own = on_path.best;
    if (own && own->has_headers && !request_.wants_latest) co_return co_await from_path(*own);

    const auto fetched = co_await obtain_python_build(context_, request_);
    if (!fetched && context_.stop.stop_requested()) co_return fetched.error();
    if (fetched && (!cached || cached->version < fetched->version))
      co_return co_await lend(*fetched);
    if (!fetched) forget_pythons_on_path(context_, request_);
    if (!fetched && (cached || own))
      context_.runner.say(concat("No other Python can be fetched: ", fetched.error().message));
    if (cached) co_return co_await from_tool_cache(*cached);
    if (own) co_return co_await from_path(*own);
    seen_.insert(seen_.end(), on_path.seen.begin(), on_path.seen.end());
    co_return machine_error(
        concat("Python ", request_.text, " is neither in the tool cache ", tool_cache_.string(),
               " nor on PATH (found: ", seen_.empty() ? "none" : join(seen_, ", "),
               "), and cannot be fetched: ", fetched.error().message),
        "Check the version, or install it on this machine.");
  }

 private:
  std::optional<Python> in_tool_cache() {
    std::optional<Python> best;
    for (const auto& tool : ToolCache::list(tool_cache_, "Python", request_.architecture())) {
      const auto version = Release::parse(tool.version);
      if (!version) continue;
      seen_.push_back(concat(tool.version, " in the tool cache"));
      if (request_.range.matches(*version) && (!best || best->version < *version))
        best = {*version, tool.folder};
    }
    return best;
  }

  Task<Result<Python>> from_tool_cache(Python entry) {
    ToolCache::mark_as_used(entry.prefix);
    if (platform::is_laid_over(entry.prefix)) co_return entry;  // An earlier step has.
    // The assembly is a script for Python 3.
    if (leads_elsewhere(entry) && entry.version.numbers.front() > 2) {
      STOKER_CO_LET(prefix, co_await assemble_python(context_, entry.interpreter(), entry.prefix));
      entry.prefix = prefix;
    }
    co_return co_await lend(entry);
  }

  Task<Result<Python>> from_path(const PythonOnPath& found) {
    context_.runner.say(concat("Using ", found.program.string(), " through a prefix for jobs"));
    const Path no_additions;
    STOKER_CO_LET(prefix, co_await assemble_python(context_, found.interpreter, no_additions));
    const Python assembled{found.version, prefix};
    co_return co_await lend(assembled);
  }

  [[nodiscard]] Path place_below(const Path& root, const Python& python) const {
    return root / "Python" / python.version.text() / request_.architecture();
  }

  // A layer takes writes only where the account could make them in the source.
  Task<Result<Python>> lend(const Python& source) {
    const Python lent{source.version, place_below(tool_cache_, source)};
    if (platform::is_laid_over(lent.prefix)) co_return lent;
    if (!platform::can_lay_over() || !platform::may_write(source.scripts()) ||
        !lend_under_layer(context_, source.prefix, lent.prefix))
      co_return co_await copy(source);
    STOKER_CO_TRY(relocate_python(lent, source.prefix));
    STOKER_CO_TRY(mark_as_complete(lent.prefix));
    co_return lent;
  }

  // Jobs that run at once cannot each have the tool cache's folder, so theirs only end like it.
  Task<Result<Python>> copy(const Python& source) {
    const Cache::Key key{"python", Cache::name_for("copy", source.prefix.string())};
    const Cache::Fill nothing = [](const Path&) -> Task<Result<>> { co_return success(); };
    STOKER_CO_LET(folder, co_await context_.cache.obtain(key, context_.stop, nothing));
    STOKER_CO_LET(claim, context_.cache.claim_number(key));
    const Python own{source.version, place_below(folder / concat(claim->number), source)};
    if (claim->is_ready) co_return own;
    const auto restore = [&]() -> Result<> {
      STOKER_TRY(restore_copy(platform::resolve(source.prefix), own.prefix, context_.stop));
      return relocate_python(own, source.prefix);
    };
    STOKER_CO_TRY(co_await off_loop(restore));
    if (platform::system().is_windows() && !platform::is_file(own.scripts() / "pip.exe"))
      STOKER_CO_TRY(co_await write_pip_programs(context_, own));
    claim->is_ready = true;
    co_return own;
  }

  const Context& context_;
  const PythonRequest& request_;
  Path tool_cache_;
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

std::string PythonRequest::architecture() const {
  return tool_architecture() + (is_free_threaded ? "-freethreaded" : "");
}

Path Python::scripts() const {
  return prefix / (platform::system().is_windows() ? "Scripts" : "bin");
}

// On Windows only a virtual environment has it among its scripts.
Path Python::interpreter() const {
  if (!platform::system().is_windows()) return scripts() / "python";
  return (platform::is_file(prefix / "pyvenv.cfg") ? scripts() : prefix) / "python.exe";
}

Task<Result<Python>> provide_python(const Context& context, const PythonRequest& request,
                                    const Path& tool_cache) {
  PythonFinder finder(context, request, tool_cache);
  co_return co_await finder.find();
}

}  // namespace stoker::fetch
