#include "tests/e2e/depot.hpp"

#include "platform/files.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"

namespace stoker::testing {

void WithDepot::SetUp() {
  NOT_ON_WINDOWS("git and coreutils");
  REQUIRE_TOOL("git");
  REQUIRE_TOOL("python3");
  box_.write("server/token", "right-token");
  server_.emplace(*platform::find_program("python3", environment_.get("PATH")),
                  Strings{"-B", test_source("e2e/depot.py").string()}, box_.path() / "server",
                  environment_);
  ASSERT_TRUE(server_->wait_for("\n")) << server_->output();
  url_ = concat("http://127.0.0.1:", split(trim(server_->output()), ' ').back());
  environment_.set_all({{"DEPOT", url_},
                        {"CONDA_CHANNEL_ALIAS", url_ + "/channels"},
                        {"MAMBA_CHANNEL_ALIAS", url_ + "/channels"}});
}

bool WithDepot::link_conda_forge() const {
  box_.write("home/.mambarc",
             "compile_pyc: false\n");  // It would take most of the time.
  const auto channels = Path(platform::environment().get("DEV_CACHE")) / "channels";
  return platform::is_file(channels / "complete") &&
         platform::link_directory(channels, box_.path() / "server/channels");
}

void WithDepot::restrict_path_to(std::string_view programs) {
  shell(concat(R"(mkdir -p "$BOX/bin"; for name in )", programs,
               R"~(; do ln -s "$(type -P $name)" "$BOX/bin"; done)~"));
  environment_.set("PATH", (box_.path() / "bin").string());
}

}  // namespace stoker::testing
