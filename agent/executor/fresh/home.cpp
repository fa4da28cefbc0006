#include "agent/executor/fresh/home.hpp"

#include <algorithm>

#include "agent/executor/fresh/toolchains.hpp"

namespace stoker::executor::fresh {
namespace {

using platform::IsolationLevel;
using Kind = platform::Mount::Kind;

bool lies_in_any(const Path& path, const std::vector<Path>& folders) {
  return std::ranges::any_of(folders,
                             [&](const Path& folder) { return platform::is_inside(path, folder); });
}

Path real_home(const Environment& runners) {
  const Path named = runners.get(platform::system().is_windows() ? "USERPROFILE" : "HOME");
  const bool is_usable = named.is_absolute() && named.has_relative_path();
  return is_usable ? platform::resolve(named) : "/home/runner";
}

// Makes `to` show `from`, less `holes`, through links. A tool that is missing says so itself.
void link_around(const Path& from, const Path& to, const std::vector<Path>& holes) {
  const auto lies_below = [&](const Path& hole) { return platform::is_inside(hole, from); };
  if (std::ranges::count(holes, from) > 0 || !platform::make_directory(to.parent_path())) return;
  if (std::ranges::none_of(holes, lies_below)) {
    static_cast<void>(platform::is_file(from) ? platform::copy_file(from, to)
                                              : platform::link_directory(from, to));
  } else if (const auto entries = platform::list_directory(from)) {
    for (const auto& entry : *entries) link_around(entry, to / entry.filename(), holes);
  }
}

class Home {
 public:
  Home(const HomeWishes& wishes, const Environment& runners, Layout& layout)
      : wishes_(wishes), layout_(layout), real_(real_home(runners)) {
    if (!is_provisioned_) unseen_.push_back(real_);
    unseen_.insert(unseen_.end(), wishes.hidden.begin(), wishes.hidden.end());
  }

  Result<> add() {
    const auto toolchains = find_toolchains(layout_.environment, unseen_);
    for (const auto& folder : toolchains.folders) {
      if (needs_layer(folder)) mount(Kind::layer, folder, {folder});
    }
    for (const auto& file : toolchains.files) {
      if (lies_in_any(file, unseen_) && !lies_in_any(file, toolchains.folders))
        mount(Kind::read_only, file, {file});
    }
    for (const auto& path : wishes_.hidden) mount(Kind::hidden, path);
    if (is_provisioned_) {
      mount(Kind::layer, real_, {real_});
    } else {
      for (const auto& file : toolchains.credentials) mount(Kind::hidden, file);
      mount(has_namespaces_ ? Kind::scratch : Kind::hidden, real_);
    }
    if (!has_namespaces_) STOKER_TRY(make_stand_in(toolchains));
    name_it();
    for (const auto& path : isolation_.warm_paths) STOKER_TRY(add_warm(path));
    return success();
  }

 private:
  void mount(Kind kind, Path target, std::vector<Path> sources = {}, Path upper = {}) {
    layout_.plan.mounts.push_back({kind, std::move(target), std::move(sources), std::move(upper)});
  }

  // To be seen at all, or to take the writes that it would take on the real machine.
  [[nodiscard]] bool needs_layer(const Path& folder) const {
    if (lies_in_any(folder, wishes_.hidden)) return true;
    if (is_provisioned_ && platform::is_inside(folder, real_)) return false;
    if (lies_in_any(folder, unseen_)) return true;
    const auto is_shared = [&](const auto& shared) {
      return platform::is_inside(folder, shared.path);
    };
    const bool has_layer =
        isolation_.level == IsolationLevel::full && platform::lies_in_system_folder(folder);
    return !has_layer && platform::may_write(folder) && platform::resolve(folder) == folder &&
           std::ranges::none_of(isolation_.shared_paths, is_shared);
  }

  [[nodiscard]] Path in_home(const std::string& warm_path, const Path& home) const {
    return warm_path.starts_with("~/") ? (home / warm_path.substr(2)).make_preferred()
                                       : Path(warm_path);
  }

  // Without mounts the home is another folder.
  Result<> make_stand_in(const Toolchains& toolchains) {
    shown_ = wishes_.own_folder / "home";
    STOKER_TRY(platform::make_private_directory(shown_));
    mount(Kind::writable, shown_, {shown_});
    auto holes = wishes_.hidden;
    if (!is_provisioned_) std::ranges::copy(toolchains.credentials, std::back_inserter(holes));
    for (const auto& path : isolation_.warm_paths) holes.push_back(in_home(path, real_));
    holes.push_back(real_ / ".cargo" / ".package-cache");  // A lock, which it must write.
    for (const auto& folder : is_provisioned_ ? std::vector{real_} : toolchains.folders) {
      if (platform::is_inside(folder, real_))
        link_around(folder, shown_ / folder.lexically_relative(real_), holes);
    }
    if (Path(layout_.environment.get("CARGO_HOME")) == real_ / ".cargo")
      layout_.environment.erase("CARGO_HOME");
    return success();
  }

  void name_it() {
    auto& environment = layout_.environment;
    environment.set("HOME", shown_.string());
    if (!platform::system().is_windows()) return;
    const auto roaming = shown_ / "AppData" / "Roaming";
    const auto local = shown_ / "AppData" / "Local";
    const auto drive = shown_.root_name().string();
    environment.set_all({{"USERPROFILE", shown_.string()},
                         {"HOMEDRIVE", drive},
                         {"HOMEPATH", shown_.string().substr(drive.size())},
                         {"APPDATA", roaming.string()},
                         {"LOCALAPPDATA", local.string()}});
    for (const auto& folder : {roaming, local}) static_cast<void>(platform::make_directory(folder));
  }

  Result<> add_warm(const std::string& path) {
    const auto target = in_home(path, shown_);
    const auto kept =
        wishes_.lasting / fetch::Cache::name_for(Path(path).filename().string(), path);
    STOKER_TRY(platform::make_directory(kept));
    if (!has_namespaces_) {
      if (wishes_.leaves_nothing || !platform::is_inside(target, shown_)) return success();
      mount(Kind::writable, kept, {kept});
      link_around(kept, target, {});
      return success();
    }
    // What the operator has put there stays in view.
    std::vector<Path> below;
    const bool is_operators =
        platform::is_inside(target, real_) ? is_provisioned_ : !lies_in_any(target, unseen_);
    if (is_operators && platform::is_folder(target) && platform::resolve(target) == target)
      below.push_back(target);
    if (wishes_.leaves_nothing) {
      below.insert(below.begin(), kept);
      mount(Kind::layer, target, below);
    } else if (below.empty()) {
      mount(Kind::writable, target, {kept});
    } else {
      mount(Kind::layer, target, below, kept);
    }
    layout_.lasting.push_back(target);
    return success();
  }

  const HomeWishes& wishes_;
  Layout& layout_;
  const Path real_;
  const IsolationSettings& isolation_ = wishes_.order.settings.isolation;
  const bool has_namespaces_ = isolation_.level != IsolationLevel::basic;
  // An account that exists for jobs has nothing in its home that is not meant for them.
  const bool is_provisioned_ =
      layout_.origin != Origin::fork && platform::is_folder(real_) &&
      !lies_in_any(real_, wishes_.hidden) &&
      (!wishes_.order.settings.job_user.empty() || platform::is_service_account());
  Path shown_ = real_;
  std::vector<Path> unseen_ = platform::emptied_places();
};

}  // namespace

Result<> add_home(const HomeWishes& wishes, const Environment& runners, Layout& layout) {
  return Home(wishes, runners, layout).add();
}

}  // namespace stoker::executor::fresh
