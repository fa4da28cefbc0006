#include <gmock/gmock.h>

#include "agent/fetch/tools/python_relocation.hpp"
#include "agent/fetch/tools/tool_builds.hpp"
#include "platform/system.hpp"

namespace stoker::testing {
namespace {

TEST(PythonScript, StartsThePythonOfTheSameNameWithTheSameOptions) {
  if (platform::system().is_windows()) GTEST_SKIP() << "It needs #! lines";
  EXPECT_EQ(fetch::with_python_in("#!/old one/bin/python3.9 -E\nrun()\n", "/new"),
            "#!/new/python3.9 -E\nrun()\n");
  EXPECT_EQ(fetch::with_python_in("#!/old/python\nrun()\n", "/a b"),
            "#!/bin/sh\n'''exec' \"/a b/python\" \"$0\" \"$@\" #'''\nrun()\n");
  EXPECT_THAT(fetch::with_python_in("#!/old/python\n", "/" + std::string(300, 'x')),
              ::testing::StartsWith("#!/bin/sh\n"));
}

TEST(PythonScript, AnyOtherFileStaysAsItIs) {
  for (const auto* text : {"", "#!/usr/bin/env python3\n", "#!/opt/python/bin/perl\n",
                           "# /bin/python\n", "MZ#!python.exe"})
    EXPECT_EQ(fetch::with_python_in(text, "/new"), text);
}

TEST(PythonScript, ALauncherForWindowsKeepsItsProgramAndItsZip) {
  const Path folder = "new one";
  EXPECT_EQ(fetch::with_python_in("MZ #! code#!C:\\old\\pythonw.exe\r\nPK\3\4zip #!", folder),
            concat("MZ #! code#!\"", (folder / "pythonw.exe").string(), "\"\nPK\3\4zip #!"));
}

TEST(PythonBuild, IsChosenByTheSystemsNameAndRelease) {
  EXPECT_EQ(fetch::system_in("NAME=x\nID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"22.04\"\n"),
            "ubuntu 22.04");
}

}  // namespace
}  // namespace stoker::testing
