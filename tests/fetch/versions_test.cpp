#include <gmock/gmock.h>

#include "agent/fetch/tools/environment_file.hpp"
#include "agent/fetch/tools/python_version_file.hpp"
#include "agent/fetch/tools/version_range.hpp"

namespace stoker::testing {
namespace {

using ::testing::ElementsAre;

TEST(VersionRange, MatchesAsSemverDoes) {
  const Strings known{"2.7.18", "3.9.0",         "3.9.9",       "3.10.0",
                      "3.11.2", "3.14.0-beta.1", "3.14.0-rc.1", "4.0.0"};
  for (const auto& [text, wanted] : StringMap{{"3", "3.9.0 3.9.9 3.10.0 3.11.2"},
                                              {"3.1", ""},
                                              {"3.9.x", "3.9.0 3.9.9"},
                                              {"==3.9.*", "3.9.0 3.9.9"},
                                              {"3.9.9", "3.9.9"},
                                              {">= 3.9.1, < 3.11", "3.9.9 3.10.0"},
                                              {">3.10", "3.11.2 4.0.0"},
                                              {"<=3.9", "2.7.18 3.9.0 3.9.9"},
                                              {"~3.9.1", "3.9.9"},
                                              {"^3.10", "3.10.0 3.11.2"},
                                              {"3.9.5 - 3.10", "3.9.9 3.10.0"},
                                              {"2 || 4", "2.7.18 4.0.0"},
                                              {"3.14", ""},
                                              {"3.14-dev", "3.14.0-beta.1 3.14.0-rc.1"},
                                              {"3.14.0-rc.1", "3.14.0-rc.1"}}) {
    const auto range = fetch::VersionRange::parse(text);
    ASSERT_TRUE(range) << text;
    auto matches = known;
    std::erase_if(matches, [&](const auto& version) {
      return !range->matches(*fetch::Release::parse(version));
    });
    EXPECT_EQ(join(matches, " "), wanted) << text;
  }
  for (const auto* text :
       {"", "pypy3.10", "!=3.9", "3.9 ||", ">=", "3.9.1.2", "99999999999999999999"})
    EXPECT_FALSE(fetch::VersionRange::parse(text)) << text;
}

TEST(PythonVersionFile, IsReadByItsName) {
  EXPECT_THAT(
      *fetch::python_versions_in("# both\r\n3.9\r\n\r\n3.10/envs/app\r\n", ".python-version"),
      ElementsAre("3.9", "3.10"));
  EXPECT_THAT(
      *fetch::python_versions_in("pythonic 1\n# python 2\npython\t3.12.1 3.9", ".tool-versions"),
      ElementsAre("3.12.1"));
  EXPECT_THAT(*fetch::python_versions_in("[requires]\npython_version = '3.9'", "Pipfile"),
              ElementsAre("3.9"));
  EXPECT_THAT(*fetch::python_versions_in(
                  "[tool.poetry.dependencies] # all\npython = \"^3.8\" # old", "pyproject.toml"),
              ElementsAre("^3.8"));
  EXPECT_THAT(*fetch::python_versions_in(
                  "[project]\nreadme = "
                  "\"\"\"\n[other]\n\"\"\"\nrequires-python=\">=3.9\"\n[x]\nrequires-python = '2'",
                  "a.toml"),
              ElementsAre(">=3.9"));
}

TEST(PythonVersionFile, TakesEveryFormOfToml) {
  for (const auto* text : {"project = { name = 'x', requires-python = '>=3.9' }",
                           "project.'requires-python' = \"\\u003E=3.9\"",
                           "[project]\nkeywords = [\n  ['a'],\n]\nrequires-python = '''>=3.9'''"})
    EXPECT_THAT(*fetch::python_versions_in(text, "pyproject.toml"), ElementsAre(">=3.9")) << text;
}

TEST(PythonVersionFile, SaysWhereTomlIsMalformed) {
  for (const auto* text : {"[project]\nrequires-python = >=3.9", "[a]\n[[\n", "[a]\nb = [}"}) {
    const auto read = fetch::python_versions_in(text, "pyproject.toml");
    ASSERT_FALSE(read) << text;
    EXPECT_THAT(read.error().one_line(), ::testing::StartsWith("pyproject.toml:2:"));
  }
}

TEST(EnvironmentFile, HasThreeForms) {
  const auto yaml = fetch::parse_environment_file(
      "dependencies:\n- a >=1\n- sel(win): b\n- sel(unix): c\n- pip: [d, -e .]\nchannels:", "e.yml",
      false);
  EXPECT_THAT(yaml->specs, ElementsAre("a >=1", "c"));
  EXPECT_THAT(yaml->pip_requirements, ElementsAre("d", "-e ."));
  EXPECT_THAT(fetch::parse_environment_file("# note\r\na=1 # one\r\nb\r\n", "e.txt", false)->specs,
              ElementsAre("a=1", "b"));
  EXPECT_EQ(fetch::parse_environment_file("@EXPLICIT\nurl#sum", "e.lock", false)->explicit_list,
            "@EXPLICIT\nurl#sum");
  EXPECT_EQ(fetch::parse_environment_file("dependencies:\n- pipp: [a]", "e.yml", false)
                .error()
                .position.line,
            2);
}

}  // namespace
}  // namespace stoker::testing
