#include "agent/worker/containers/container_site.hpp"

#include <algorithm>

#include "agent/worker/containers/process_listing.hpp"
#include "agent/worker/containers/stopping.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::worker::containers {
namespace {

constexpr std::string_view kUsualPath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

class ContainerSite final : public Site {
 public:
  ContainerSite(Launcher& launcher, JobContainer container)
      : launcher_(launcher),
        container_(std::move(container)),
        id_(container_.facts["Id"].to_string()),
        paths_(path_map_of(container_.mounts)) {
    // Steps add to these, or must not replace them. A process gets the others by itself.
    environment_.set("PATH", std::string(kUsualPath));
    for (const auto& entry : container_.facts["Config"]["Env"].items()) {
      const auto text = entry.to_string();
      const auto pair = split_once(text, "=").value_or(Halves());
      if (pair.before == "PATH" || pair.before == "LD_LIBRARY_PATH" || pair.before == "CI")
        environment_.set(pair.before, std::string(pair.after));
    }
  }

  [[nodiscard]] PathMap paths() const override { return paths_; }

  [[nodiscard]] bool shares(const Path& file) const override {
    return std::ranges::any_of(container_.mounts, [&](const Mount& mount) {
      return mount.keeps_its_name() && platform::is_inside(file, mount.source);
    });
  }

  [[nodiscard]] Strings own_variables() const override {
    return {"PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "LD_PRELOAD"};
  }

  [[nodiscard]] StringMap base_environment(const RunningStep& /*step*/) const override {
    return environment_;
  }

  // The engine looks for the program.
  [[nodiscard]] Result<Shell> find_shell(const RunningStep& /*step*/,
                                         const std::string& wanted) const override {
    auto shell = parse_shell(wanted.empty() ? container_.default_shell : wanted);
    STOKER_TRY(shell.check());
    return shell;
  }

  // Each is tried inside, since a build for another C library does not start.
  Task<Result<Path>> find_node(RunningStep& step, int major) override {
    auto candidates = words(kRunnersNode);
    // By its whole path, since setup-node may later put another on PATH.
    const auto own =
        co_await launcher_.engine.ask(words("exec", id_, "node", "-p", "process.execPath"));
    if (own) candidates.emplace_back(trim(*own));
    for (const std::string_view build : {"_alpine", ""}) {
      const auto name = concat("node", major, build, "/bin/node");
      if (platform::is_file(Path(step.job.order.settings.externals) / name))
        candidates.insert(candidates.begin(), concat(kExternals, "/", name));
    }
    std::string last_resort;
    for (const auto& candidate : candidates) {
      const auto version = co_await version_of(candidate);
      if (version && version->starts_with(concat("v", major, "."))) co_return Path(candidate);
      if (version && last_resort.empty()) last_resort = candidate;
    }
    const auto host = host_site();
    const auto provided = co_await host->find_node(step, major);
    if (provided && shares(*provided)) {
      const auto version = co_await version_of(provided->string());
      if (version) co_return *provided;
    }
    if (!last_resort.empty()) co_return Path(last_resort);
    co_return machine_error(
        concat("The job's container has no Node.js, and none of the runner's starts in it",
               provided ? "" : ". " + provided.error().message),
        "Install Node.js in the image, or use an image with glibc and libstdc++.");
  }

  Task<Result<int>> run(RunningStep& step, const platform::Command& command,
                        const platform::OutputHandler& on_output) override {
    if (has_own_user(container_.facts)) STOKER_CO_TRY(open_temp_to_all(step.job));
    const auto mark = random_hex(8);
    auto variables = translate(command.environment, paths_);
    if (!container_.has_own_network) launcher_.network.lead_to_services(variables, step.log);
    variables.set(kStepMark, mark);
    STOKER_CO_LET(handover, launcher_.hand_over(variables));

    const auto& engine = launcher_.engine;
    const auto client =
        engine.command(words("exec", "--workdir=" + paths_.inside(command.directory.string()),
                             handover.options, id_, command.program.string(), command.arguments),
                       handover.for_client);
    const Stopper stop = [&](platform::ProcessTree& tree) {
      return stop_step(engine, step, {id_, mark, running_ == 1}, tree);
    };
    ++running_;
    auto exit_code = co_await supervise(step, client, on_output, stop);
    --running_;
    STOKER_CO_TRY(platform::remove_tree(handover.file));
    co_return exit_code;
  }

 private:
  Task<Result<std::string>> version_of(const std::string& node) {
    return launcher_.engine.ask(words("exec", id_, node, "--version"));
  }

  Launcher& launcher_;
  JobContainer container_;
  std::string id_;
  PathMap paths_;
  StringMap environment_{KeyCase::exact};
  int running_ = 0;
};

}  // namespace

std::shared_ptr<Site> container_site(Launcher& launcher, JobContainer container) {
  return std::make_shared<ContainerSite>(launcher, std::move(container));
}

StringMap translate(const StringMap& variables, const PathMap& paths) {
  StringMap translated(KeyCase::exact);
  for (const auto& [name, value] : variables) translated.set(name, paths.inside(value));
  return translated;
}

}  // namespace stoker::worker::containers
