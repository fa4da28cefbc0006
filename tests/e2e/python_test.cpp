#include "platform/files.hpp"
#include "tests/e2e/depot.hpp"

namespace stoker::testing {
namespace {

class SetupPython : public WithDepot {
 protected:
  void SetUp() override {
    WithDepot::SetUp();
    if (IsSkipped()) return;
    version_ = shell("python3 -c 'import platform; print(platform.python_version())'");
    series_ = version_.substr(0, version_.rfind('.'));
    environment_.set("REAL",
                     shell("python3 -c 'import os, sys; print(os.path.realpath(sys.executable))'"));
    environment_.set("ARCH", shell("uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/'"));
    environment_.set("RUNNER_TOOL_CACHE", (box_.path() / "tools").string());
    shell(R"(
      mkdir -p "$BOX/wheel/gadget-1.dist-info"; cd "$BOX/wheel"; echo 'def main(): print("> gadget")' > gadget.py
      cd gadget-1.dist-info; touch RECORD
      printf 'Metadata-Version: 2.1\nName: gadget\nVersion: 1\n' > METADATA
      printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > WHEEL
      printf '[console_scripts]\ngadget = gadget:main\n' > entry_points.txt
      cd ..; python3 -m zipfile -c ../gadget-1-py3-none-any.whl *)");
  }

  // This machine's Python under another version's name.
  void add_to_tool_cache(std::string_view version) const {
    shell(concat(R"(cd "$BOX"; to=tools/Python/)", version,
                 R"(/$ARCH; mkdir -p $to/bin; ln -s "$REAL" $to/bin/python; touch $to.complete)"));
  }

  // For a test that runs no Python.
  void add_stub_to_tool_cache(std::string_view version) const {
    shell(concat(R"(cd "$BOX"; to=tools/Python/)", version,
                 R"(/$ARCH; install -D /bin/true $to/bin/python; touch $to.complete)"));
  }

  [[nodiscard]] RunResult run_with(std::string_view inputs,
                                   std::string_view script = "true") const {
    return run_job(concat(
        "steps:\n- uses: actions/checkout@v4\n- {id: py, uses: actions/setup-python@v5, with: {",
        inputs, "}}\n- run: echo \"> ${{ steps.py.outputs.python-version }}\"\n- run: |\n    ",
        script));
  }

  void expect_that_installs_do_not_leak(std::string_view inputs, const std::string& version) const {
    for (int job = 0; job < 2; ++job) {
      const auto result =
          run_job(concat("steps:\n- {id: py, uses: actions/setup-python@v5, with: {", inputs, R"~(}}
- run: |
    echo "> ${{ steps.py.outputs.python-version }}"
    test "$(command -v python)" = "${{ steps.py.outputs.python-path }}" -a "$(command -v pip)" = "$pythonLocation/bin/pip"
    python -c 'import gadget' 2>/dev/null || echo "> clean"
    pip install -q --no-index "$BOX"/*.whl
- {uses: actions/setup-python@v5, with: {)~",
                         inputs, "}}\n- run: gadget"));
      EXPECT_EQ(result.seen(), version + "|clean|gadget") << result.output;
    }
  }

  std::string version_;
  std::string series_;
};

TEST_F(SetupPython, CopiesASystemPythonSoThatAJobCannotChangeIt) {
  expect_that_installs_do_not_leak(concat("python-version: '", series_, "'"), version_);
}

TEST_F(SetupPython, ASystemPythonsOwnPackagesDoNotPassForInstalled) {
  REQUIRE_CONDA_FORGE();
  shell(R"(micromamba create -qy -p "$BOX/system" -c conda-forge python=3.10 pip six)");
  add_to_path(box_.path() / "system/bin");
  const auto result =
      run_with("python-version: '3.10'", R"(echo ">" $(pip list --format=freeze | cut -d= -f1))");
  EXPECT_THAT(result.seen(), ::testing::EndsWith("|pip setuptools")) << result.output;
  EXPECT_THAT(result.lines_after("Using "), HasSubstr("system/bin/python3 through"));
}

TEST_F(SetupPython, CopiesOneThatTheToolCacheOnlyLinksToWithTheFilesBesideTheLink) {
  add_to_tool_cache("3.1.0");
  shell(
      R"(echo 'echo "> chosen"' | install /dev/stdin "$BOX"/tools/Python/3.1.0/$ARCH/bin/python3-config)");
  expect_that_installs_do_not_leak("python-version: '3.1'", "3.1.0");
  EXPECT_EQ(run_with("python-version: '3.1'", "python3-config").seen(), "3.1.0|chosen");
}

TEST_F(SetupPython, MakesEnvironmentsAndReplacesPipWhereADistributionHasTakenThatAway) {
  shell(concat(R"(mkdir "$BOX/system"; cd "$BOX/system"; cp ')",
               test_source("../agent/fetch/tools/scripts").string(), R"('/*.py .
    "$REAL" assemble.py "$PWD/usr" ""
    rm -r usr/lib/python*/{ensurepip,site-packages/pip-*/RECORD}
    for library in usr/lib/python*/; do touch $library/EXTERNALLY-MANAGED; done)"));
  add_to_path(box_.path() / "system/usr/bin");
  const auto result = run_with("python-version: 3.x", R"~(
    python -m venv own; own/bin/pip install -q --no-index "$BOX"/*.whl; own/bin/gadget
    pip uninstall -qy pip; python -c 'import pip._internal' 2>&- || echo "> gone")~");
  EXPECT_EQ(result.seen(), version_ + "|gadget|gone") << result.output;
}

TEST_F(SetupPython, FetchesOneFromCondaForgeOnceAndKeepsItsOtherProgramsOffPath) {
  REQUIRE_CONDA_FORGE();
  restrict_path_to("bash sh micromamba ls rm git grep");
  const auto first = run_with(
      "python-version: '>=3.10 <3.11'",
      R"(python -c 'import ssl, sqlite3'; echo ">" $(command -v openssl xz) $(ls "$LD_LIBRARY_PATH" | grep -vx python3.10) $(ls "$PKG_CONFIG_PATH" | grep -x python3.pc))");
  const auto version = std::string(split(first.seen(), '|').front());
  EXPECT_THAT(first.seen(),
              ::testing::MatchesRegex(R"(3\.10\.[0-9]+\|(libpython3[^ ]* )+pkgconfig python3.pc)"))
      << first.output;
  shell(R"(rm "$BOX/bin/micromamba")");
  expect_that_installs_do_not_leak("python-version: '3.10'", version);
}

TEST_F(SetupPython, TakesTheBuildOfGitHubThatFitsTheSystem) {
  shell(concat(R"~(
    mkdir -p "$BOX/build/bin"; cd "$BOX/build"
    printf '#!/bin/sh\necho "$*" >> "${0%%/*}/calls"\n' > bin/python3.99; chmod +x bin/*
    tar czf ../server/build.tgz .
    . /etc/os-release; [[ $ID != ubuntu ]] || ID=linux
    entry() { echo '{"version": "'$1'", "files": [{"arch": "'$2'", "platform": "'$3'", "platform_version": "'$4'", "download_url": "'$DEPOT/build.tgz'"}]}'; }
    echo "[$(entry 3.99.4-rc.1 $ARCH $ID $VERSION_ID), $(entry 3.99.3 $ARCH linux 1.04), $(entry 3.99.2 other $ID $VERSION_ID),
           $(entry 3.99.1 $ARCH $ID $VERSION_ID), $(entry 3.99.0 $ARCH $ID $VERSION_ID)]" > ../server/list.json)~"));
  environment_.set("STOKER_PYTHON_MANIFEST_URL", url_ + "/list.json");
  EXPECT_EQ(
      run_with(
          "python-version: '3.99'",
          R"(pip3.99 list; echo ">" $(cat "$pythonLocation/bin/calls") ${LD_LIBRARY_PATH#"$pythonLocation"})")
          .seen(),
      "3.99.1|-I -m ensurepip -m pip list /lib");
  EXPECT_EQ(run_with("python-version: '3.99', allow-prereleases: true").seen(), "3.99.4-rc.1");
}

TEST_F(SetupPython, ReadsRangesFilesAndSeveralVersions) {
  for (const auto* version : {"3.1.9", "3.1.10", "3.1.11", "3.2.0", "3.10.0"})
    add_stub_to_tool_cache(version);
  shell(R"(rm "$BOX"/tools/Python/3.1.11/*.complete)");
  write("pyproject.toml", "[project]\nrequires-python = \">=3.1, <3.3\"");
  write(".python-version", "# pinned\r\n3.1.9\r\n");
  EXPECT_EQ(run_with("python-version: '3.1'").seen(), "3.1.10");
  EXPECT_EQ(run_with("python-version-file: pyproject.toml").seen(), "3.2.0");
  EXPECT_EQ(run_with("").seen(), "3.1.9");
  EXPECT_EQ(run_with(R"(python-version: "3.2\n3.1")",
                     R"(echo ">" $(tr : '\n' <<<"$LD_LIBRARY_PATH" | grep -o '3\.[0-9.]*/'))")
                .seen(),
            "3.1.10|3.1.10/ 3.2.0/");
}

TEST_F(SetupPython, SetsTheRealActionsVariablesAndMatcher) {
  add_to_tool_cache("3.1.0");
  write("fail.py", "raise ValueError('no luck')");
  const auto result = run_with("python-version: '3.1'", "python fail.py");
  EXPECT_THAT(
      join(result.log, "\n"),
      ::testing::ContainsRegex(
          "env:\n  pythonLocation: .*\n  PKG_CONFIG_PATH: .*/lib/pkgconfig\n  Python_ROOT_DIR: .*\n"
          "  Python2_ROOT_DIR: .*\n  Python3_ROOT_DIR: .*\n  LD_LIBRARY_PATH: .*/lib\n"));
  EXPECT_EQ(result.job()["annotations"].items().at(0)["message"].to_string(), "no luck");
  EXPECT_EQ(
      run_with("python-version: '3.1', update-environment: false", R"(echo "> [$pythonLocation]")")
          .seen(),
      "3.1.0|[]");
}

TEST_F(SetupPython, SaysWhatWasAskedWhereItLookedAndWhatThereIs) {
  add_stub_to_tool_cache("3.1.0");
  restrict_path_to("bash git");
  const auto errors = run_with("python-version: '3.99'").errors();
  EXPECT_THAT(errors,
              HasSubstr("Python 3.99 is neither in the tool cache " + box_.path().string()));
  EXPECT_THAT(errors,
              HasSubstr("nor on PATH (found: 3.1.0 in the tool cache), and cannot be fetched"));
  EXPECT_THAT(errors, HasSubstr("none of micromamba, mamba and conda is on PATH"));
  EXPECT_THAT(run_with("python-version-file: absent.toml").errors(),
              HasSubstr("There is no file "));
  EXPECT_THAT(run_job("steps: [{uses: actions/setup-python@v5, with: {python-version: pypy3.10}}]",
                      {"--server-url", url_})
                  .lines_after("Using "),
              HasSubstr("the built-in one does not support the version 'pypy3.10'"));
}

}  // namespace
}  // namespace stoker::testing
