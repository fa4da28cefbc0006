#include "agent/executor/temp_folder.hpp"

#include <filesystem>

#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::executor {

Result<> make_temp(const Path& temp) {
  // There a closed folder does not hide what is below it.
  if (platform::system().is_windows()) return platform::make_private_directory(temp);
  const auto above = temp.parent_path();
  STOKER_TRY(platform::make_directory(above));
  std::error_code error;
  std::filesystem::permissions(above, std::filesystem::perms::owner_all, error);
  if (error) return platform::file_error("change the mode of", above, error);
  return platform::make_directory(temp);
}

}  // namespace stoker::executor
