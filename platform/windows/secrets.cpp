#include "platform/secrets.hpp"

#include "platform/windows/win32.hpp"

#include <wincrypt.h>

namespace stoker::platform {
namespace {

DATA_BLOB blob_of(std::string& bytes) {
  return {static_cast<DWORD>(bytes.size()), reinterpret_cast<BYTE*>(bytes.data())};
}

std::string take(const DATA_BLOB& blob) {
  const LocalMemory<BYTE> owned(blob.pbData);
  return {reinterpret_cast<const char*>(blob.pbData), blob.cbData};
}

}  // namespace

// With no entropy of our own, which is also how the official runner keeps its key.
Result<std::string> seal_secret(std::string_view plain) {
  std::string bytes(plain);
  auto in = blob_of(bytes);
  DATA_BLOB out{};
  constexpr DWORD kFlags = CRYPTPROTECT_LOCAL_MACHINE | CRYPTPROTECT_UI_FORBIDDEN;
  if (!::CryptProtectData(&in, L"stoker", nullptr, nullptr, nullptr, kFlags, &out))
    return cannot("encrypt a secret");
  return take(out);
}

Result<std::string> unseal_secret(std::string_view sealed) {
  std::string bytes(sealed);
  auto in = blob_of(bytes);
  DATA_BLOB out{};
  if (::CryptUnprotectData(&in, nullptr, nullptr, nullptr, nullptr, CRYPTPROTECT_UI_FORBIDDEN,
                           &out))
    return take(out);
  return cannot("decrypt a stored secret").advising("Only the machine that stored it can read it.");
}

}  // namespace stoker::platform
