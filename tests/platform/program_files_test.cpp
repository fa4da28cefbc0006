#include "service/program_files.hpp"

#include <gmock/gmock.h>

#include "tests/support/files.hpp"

namespace stoker::service {
namespace {

TEST(ProgramFiles, AreSwappedPutBackAndTidied) {
  const testing::Sandbox box;
  for (const auto* name : {"new/stoker.exe", "new/a.dll", "new/b.DLL", "new/notes.txt"})
    box.write(name, "new");
  for (const auto* name : {"old/runner.exe", "old/a.dll"}) box.write(name, "old");
  const auto replace = [&](bool keeps) {
    UndoList undo;
    EXPECT_TRUE(
        replace_program(box.path() / "new/stoker.exe", box.path() / "old/runner.exe", undo));
    if (keeps) undo.keep();
  };
  replace(false);
  EXPECT_EQ(box.read("old/runner.exe") + box.read("old/a.dll"), "oldold");
  EXPECT_FALSE(platform::path_exists(box.path() / "old/b.DLL"));
  replace(true);
  EXPECT_EQ(box.read("old/runner.exe") + box.read("old/a.dll") + box.read("old/b.DLL"),
            "newnewnew");
  // Those three, and the two that have just been set aside.
  EXPECT_EQ(platform::list_directory(box.path() / "old")->size(), 5U);
}

}  // namespace
}  // namespace stoker::service
