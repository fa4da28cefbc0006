#pragma once

#include "agent/fetch/supplier.hpp"

namespace stoker::fetch {

// Does the work in this process, with the context's programs, client and cache.
class DirectSupplier final : public Supplier {
 public:
  explicit DirectSupplier(const Job& job) : job_(job) {}

  Task<Result<std::vector<ResolvedAction>>> resolve_actions(
      const Context& context, const std::vector<ActionReference>& actions) override;
  Task<Result<ActionArchive>> action_archive(const Context& context,
                                             const ResolvedAction& action) override;
  Task<Result<>> distrust_action(const Context& context, const ResolvedAction& action) override;

 private:
  const Job& job_;
};

}  // namespace stoker::fetch
