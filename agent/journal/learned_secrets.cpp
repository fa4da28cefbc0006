#include "agent/journal/learned_secrets.hpp"

#include <memory>
#include <optional>

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "platform/secrets.hpp"

namespace stoker::journal {
namespace {

// Far more than the limit on a job's masks lets it write.
constexpr std::size_t kLargestSecretsFile = std::size_t{64} * 1024 * 1024;

class SecretsFile {
 public:
  SecretsFile(Path path, platform::File file) : path_(std::move(path)), file_(std::move(file)) {}
  SecretsFile(const SecretsFile&) = delete;
  SecretsFile& operator=(const SecretsFile&) = delete;

  // A killed "stoker run" does not tidy the folder. A job user may not, but then the daemon does.
  ~SecretsFile() {
    file_.reset();
    static_cast<void>(platform::remove_tree(path_));
  }

  // Each starts a line of its own, whatever a full disk has left of the last. A failure does not
  // stop the job, whose log is masked all the same.
  void append(std::string_view secret) {
    if (const auto sealed = platform::seal_secret(secret))
      static_cast<void>(file_->write(concat("\n", to_base64(*sealed), ".")));
  }

 private:
  Path path_;
  std::optional<platform::File> file_;
};

}  // namespace

Path learned_secrets_file(const JobFolder& folder) {
  return folder.path() / "masks";
}

Result<> recall_learned_secrets(const JobFolder& folder, Masker& masker) {
  const auto path = learned_secrets_file(folder);
  if (!platform::path_exists(path)) return success();
  STOKER_LET(text, platform::read_file(path, kLargestSecretsFile));
  for (const auto line : split_lines(text)) {
    if (!line.ends_with('.')) continue;  // It is cut short.
    const auto sealed = from_base64(line.substr(0, line.size() - 1));
    if (!sealed) continue;
    if (const auto secret = platform::unseal_secret(*sealed)) masker.add(*secret);
  }
  return success();
}

Result<> share_learned_secrets(const JobFolder& folder, Masker& masker) {
  STOKER_TRY(recall_learned_secrets(folder, masker));
  const auto path = learned_secrets_file(folder);
  auto file = platform::File::open(path, platform::File::Mode::append_private);
  if (!file) return success();  // A full disk must not keep a worker from cleaning up.
  masker.on_learning([kept = std::make_shared<SecretsFile>(path, std::move(*file))](
                         std::string_view secret) { kept->append(secret); });
  return success();
}

}  // namespace stoker::journal
