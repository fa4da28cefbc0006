#include "platform/disk_room.hpp"

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/windows/entries.hpp"

namespace stoker::platform {
namespace {

class AllocatedRoom final : public HeldRoom {
 public:
  explicit AllocatedRoom(Handle file) : file_(std::move(file)) {}

  void hold(std::uint64_t /*begin*/, std::uint64_t end) override {
    FILE_ALLOCATION_INFO wanted{};
    wanted.AllocationSize.QuadPart = static_cast<LONGLONG>(end);
    // Less than its size would cut the file short.
    if (LARGE_INTEGER size{}; file_ && ::GetFileSizeEx(file_.get(), &size) &&
                              size.QuadPart < wanted.AllocationSize.QuadPart)
      ::SetFileInformationByHandle(file_.get(), FileAllocationInfo, &wanted, sizeof(wanted));
  }

  // Windows takes it back once nobody has the file open.
  void release() override { file_ = Handle(); }

 private:
  Handle file_;
};

}  // namespace

std::unique_ptr<HeldRoom> HeldRoom::for_file(const Path& file) {
  return std::make_unique<AllocatedRoom>(open_entry(long_form(file), GENERIC_WRITE));
}

std::unique_ptr<HeldRoom> HeldRoom::for_disk_of(const Path& /*folder*/) {
  return std::make_unique<AllocatedRoom>(Handle());
}

Inodes inodes_at(const Path& /*folder*/) {
  return {};
}

// Only trying tells more.
std::error_code ask_to_write_in(const Path& folder) {
  return is_folder(folder) ? std::error_code() : windows_error(ERROR_DIRECTORY);
}

std::error_code try_to_write_in(const Path& folder) {
  // A smaller one may be kept in the master file table.
  constexpr std::size_t kBlock = 4096;
  const auto name = long_form(folder / concat("_trial-", random_hex(4)));
  const Handle file(::CreateFileW(name.c_str(), GENERIC_WRITE, kShareAll, nullptr, CREATE_NEW,
                                  FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr));
  if (!file) return last_error();
  return write_all(file.get(), std::string(kBlock, '\0'));
}

bool is_closed_to(const std::string& /*job_user*/, const Path& /*folder*/) {
  return false;
}

bool is_lack_of_room(const std::error_code& error) {
  constexpr DWORD kDiskQuotaExceeded = 1295;  // MinGW's headers lack its name.
  return error == windows_error(ERROR_DISK_FULL) ||
         error == windows_error(ERROR_HANDLE_DISK_FULL) ||
         error == windows_error(kDiskQuotaExceeded);
}

}  // namespace stoker::platform
