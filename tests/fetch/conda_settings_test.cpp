#include "agent/fetch/tools/conda_settings.hpp"

#include <gmock/gmock.h>

#include "agent/fetch/tools/environment_file.hpp"
#include "agent/fetch/tools/yaml_edit.hpp"
#include "tests/support/files.hpp"

namespace stoker::testing {
namespace {

class CondaSettings : public ::testing::Test {
 protected:
  [[nodiscard]] fetch::CondaSettings with(const StringMap& more,
                                          std::string_view given = "") const {
    StringMap variables{{"HOME", box_.path().string()}, {"USERPROFILE", box_.path().string()}};
    variables.set_all(more);
    return fetch::read_conda_settings(variables, box_.path() / "root", box_.path() / "envs", given);
  }

  Sandbox box_;
};

TEST_F(CondaSettings, TakeInWhatChangesTheResultAndNothingElse) {
  const auto plain = with({});
  for (const auto* name : {"CONDA_OVERRIDE_CUDA", "MAMBA_CHANNEL_PRIORITY", "PIP_INDEX_URL"})
    EXPECT_NE(with({{name, ""}}).for_conda, plain.for_conda) << name;
  for (const auto* name : {"CONDA_PKGS_DIRS", "GITHUB_RUN_ID", "MY_CONDA_ENV", "CFLAGS"})
    EXPECT_EQ(with({{name, "1"}}).for_conda, plain.for_conda) << name;
  for (const auto* name : {"CFLAGS", "CC", "TORCH_CUDA_ARCH_LIST", "CMAKE_ARGS"})
    EXPECT_NE(with({{name, "1"}}).for_pip, plain.for_pip) << name;
  EXPECT_NE(with({{"LABEL", "a"}}, "-c org/${LABEL}").for_conda,
            with({{"LABEL", "b"}}, "-c org/${LABEL}").for_conda);
  EXPECT_EQ(with({{"PIP_A", "1"}, {"PIP_B", "2"}}).for_conda,
            with({{"PIP_B", "2"}, {"PIP_A", "1"}}).for_conda);

  box_.write("root/condarc.d/site.yml", "channel_priority: strict");
  box_.write(".config/pip/pip.conf", "[install]\npre = true");
  EXPECT_NE(with({}).for_conda, plain.for_conda);
  EXPECT_NE(with({}).for_pip, plain.for_pip);
}

TEST_F(CondaSettings, SayWhatCannotBeKept) {
  EXPECT_FALSE(with({{"CONDA_CHANNELS", "a,b"}}).names_local_channel);
  EXPECT_TRUE(with({{"CONDA_CHANNELS", "a,./built"}}).names_local_channel);
  EXPECT_FALSE(with({{"PIP_INDEX_URL", "https://example.com"}}).pip_uses_local_files);
  EXPECT_TRUE(with({{"PIP_CONSTRAINT", "pins.txt"}}).pip_uses_local_files);
  EXPECT_TRUE(with({{"CONDA_ENVS_PATH", "/x"}}).moves_environments);
  box_.write(".condarc", "{channels: ['file:///built'], envs_dirs: [/x]}");
  EXPECT_TRUE(with({}).names_local_channel);
  EXPECT_TRUE(with({}).moves_environments);
}

TEST(CondaFiles, AreWrittenAsTheyWereRead) {
  const auto* text =
      "name: 'yes'\nversion: '3.10'\nquiet: true\nnone: []\nlist:\n  - a >=1\n  - '*x'\n  - pip:\n"
      "      - '#it''s'\n      - \"two\\nlines\"\n";
  EXPECT_EQ(fetch::write_yaml(*yaml::parse(text)), text);
  EXPECT_EQ(fetch::with_python("dependencies: [a::python >=3, python-dateutil]", "python=3.9"),
            "dependencies:\n  - python=3.9\n  - python-dateutil\n");
  EXPECT_EQ(fetch::with_python("name: a", "python=3"), "name: a\ndependencies:\n  - python=3\n");
  EXPECT_EQ(fetch::without_pip_requirements("dependencies: [a, {pip: [-e .]}]"),
            "dependencies:\n  - a\n  - pip\n");
}

}  // namespace
}  // namespace stoker::testing
