#include "agent/daemon/api/page_address.hpp"

#include "agent/job/json_fields.hpp"
#include "agent/settings/runner_folder.hpp"
#include "common/crypto/crypto.hpp"
#include "common/log.hpp"
#include "platform/files.hpp"

namespace stoker::daemon {

STOKER_JSON_FIELDS(PageAddress::Lasting, port, token)

namespace {

constexpr int kPageFormat = 1;
constexpr std::size_t kLargestPageFile = 4096;
constexpr std::size_t kPageTokenBytes = 16;
constexpr std::size_t kPageSaltBytes = 10;  // The page hashes it and the token in one block.

Result<PageAddress::Lasting> read_lasting(const Path& file) {
  STOKER_LET(text, platform::read_file(file, kLargestPageFile));
  STOKER_LET(lasting, decode_versioned<PageAddress::Lasting>(text, kPageFormat));
  if (lasting.token.size() != 2 * kPageTokenBytes ||
      lasting.token.find_first_not_of("0123456789abcdef") != std::string::npos)
    return machine_error("its token is not 32 hexadecimal digits");
  return lasting;
}

// Synced, or a power cut could bring back a token that was given up.
Result<> write_lasting(const Path& file, const PageAddress::Lasting& lasting) {
  return platform::replace_private_file(file, encode_versioned(lasting, kPageFormat),
                                        platform::Durability::synced);
}

}  // namespace

PageAddress::PageAddress(const Path& directory, std::string host)
    : file_(settings::RunnerFolder(directory).page_file()),
      host_(std::move(host)),
      lasting_{.token = random_hex(kPageTokenBytes)},
      salt_(random_hex(kPageSaltBytes)) {
  if (!platform::path_exists(file_)) return;
  const auto found = read_lasting(file_);
  is_file_unusable_ = !found;
  if (found) {
    lasting_ = *found;
    return;
  }
  log::warn(concat("Cannot use ", file_.string(), ": ", found.error().message,
                   ". The page's address will not last until \"stoker page --renew\" is run."));
}

void PageAddress::settle(std::uint16_t port) {
  const bool has_moved = std::exchange(lasting_.port, port) != port;
  if (is_file_unusable_ || !has_moved) return;
  lasting_.token = random_hex(kPageTokenBytes);
  if (const auto written = write_lasting(file_, lasting_); !written)
    log::warn(written.error().during("The page's address will not last").one_line());
}

Result<> PageAddress::renew() {
  Lasting renewed{lasting_.port, random_hex(kPageTokenBytes)};
  STOKER_TRY(write_lasting(file_, renewed));
  lasting_ = std::move(renewed);
  log::info("The page has a new address");
  return success();
}

std::string PageAddress::path() const {
  return concat("/page/", lasting_.token, "/");
}

std::string PageAddress::path_with_pass() const {
  return concat("/page/", sha256_hex(lasting_.token + salt_).substr(0, lasting_.token.size()), "/");
}

std::string PageAddress::url() const {
  return concat("http://", host_.empty() ? "127.0.0.1" : host_, ":", lasting_.port, path());
}

}  // namespace stoker::daemon
