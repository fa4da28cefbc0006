#include "agent/cli/render/artifact_table.hpp"

#include "agent/cli/render/table.hpp"
#include "agent/store/catalog.hpp"
#include "common/text/size.hpp"

namespace stoker::cli {

Result<std::vector<store::Entry>> artifacts_in(const Path& store) {
  if (!store::Catalog::exists(store)) return std::vector<store::Entry>();
  STOKER_LET(catalog, store::Catalog::open(store, {}));
  STOKER_TRY(catalog.sweep());
  return catalog.artifacts();
}

std::string artifact_table(const std::vector<store::Entry>& artifacts) {
  std::vector<Strings> rows{{"RUN", "NAME", "SIZE", "EXPIRES", "DIGEST"}};
  for (const auto& artifact : artifacts) {
    const auto day = artifact.expires_at.substr(0, artifact.expires_at.find('T'));
    rows.push_back({artifact.run_id, artifact.shown_name(), format_size(artifact.size),
                    day.empty() ? "never" : day, artifact.digest});
  }
  return table_of(rows);
}

}  // namespace stoker::cli
