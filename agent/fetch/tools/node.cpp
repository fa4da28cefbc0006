#include "agent/fetch/tools/node.hpp"

#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/fetch/file_work.hpp"
#include "agent/fetch/supplier.hpp"
#include "agent/fetch/tools/conda.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

class NodeFinder {
 public:
  NodeFinder(const Context& context, int major) : context_(context), major_(major) {}

  Task<Result<Path>> find() {
    if (auto node = in_externals(major_)) co_return std::move(*node);
    for (const auto& tool :
         ToolCache::list(context_.settings.tool_cache, "node", tool_architecture())) {
      const auto node = find_in_environment(tool.folder, "node");
      if (node && tool.version.starts_with(concat(major_, "."))) co_return *node;
    }
    const auto on_path = context_.runner.find_for_runner("node");
    if (on_path) {
      const auto checked = co_await check(*on_path);
      if (checked) co_return *on_path;
    }

    const Cache::Key key{"tools", concat("node", major_)};
    const Cache::Fill fill = [&](const Path& folder) { return provision(folder); };
    const auto folder = co_await context_.cache.obtain(key, context_.stop, fill);
    if (auto node = folder ? node_in(*folder) : std::nullopt) co_return std::move(*node);
    if (folder) context_.cache.distrust(key);

    const auto why = concat("Node.js ", major_, " is not in ", context_.settings.externals,
                            ", in the tool cache or on PATH, and cannot be fetched: ",
                            folder ? "its copy in the cache is damaged" : folder.error().message);
    for (const auto& other :
         {in_externals(24), on_path, in_externals(20), context_.runner.find("node")}) {
      if (!other) continue;
      context_.runner.say(concat(why, ". Using ", other->string(), " instead."));
      co_return *other;
    }
    co_return machine_error(why, "Install it, or add its folder to the runner's PATH.");
  }

 private:
  [[nodiscard]] std::optional<Path> in_externals(int major) const {
    return platform::find_program(
        "node", (Path(context_.settings.externals) / concat("node", major) / "bin").string());
  }

  static std::optional<Path> node_in(const Path& entry) {
    return find_in_environment(entry / "node", "node");
  }

  // A build for another C library does not even start.
  Task<Result<>> check(Path node) {
    Invocation ask{node.string(), {"--version"}, context_.temp, {}, Echo::nothing};
    STOKER_CO_LET(version, co_await context_.runner.run(std::move(ask)));
    if (version.starts_with(concat("v", major_, "."))) co_return success();
    co_return machine_error(concat("it is version ", version));
  }

  Task<Result<>> provision(const Path& entry) {
    const auto prefix = entry / "node";
    auto downloaded = co_await download(prefix);
    if (downloaded) downloaded = co_await check(node_in(entry).value_or(prefix));
    if (downloaded || context_.stop.stop_requested()) co_return downloaded;
    STOKER_CO_TRY(co_await empty_off_loop(entry, context_.stop));
    const CondaRecipe recipe{.specs = {concat("nodejs=", major_)}};
    const auto title = concat("Fetching Node.js ", major_, " from conda-forge");
    const auto created =
        co_await context_.runner.in_group(title, create_environment(context_, recipe, prefix));
    if (created) co_return created;
    co_return machine_error(concat(downloaded.error().message, "; ", created.error().message));
  }

  Task<Result<>> download(const Path& prefix) {
    const ToolRequest wanted{ToolRequest::Tool::node, concat(major_)};
    const auto file = prefix.parent_path() / "download";
    STOKER_CO_TRY(co_await context_.supplier.download_tool(context_, wanted, file));
    if (platform::system().is_windows()) {
      STOKER_CO_TRY(co_await copy_off_loop(file, prefix / "node.exe", context_.stop));
    } else {
      STOKER_CO_TRY(co_await unpack_off_loop(file, prefix, TopFolder::stripped, context_.stop));
    }
    co_return platform::remove_tree(file);
  }

  const Context& context_;
  int major_;
};

}  // namespace

Task<Result<Path>> provide_node(const Context& context, int major) {
  NodeFinder finder(context, major);
  co_return co_await finder.find();
}

}  // namespace stoker::fetch
