#include "agent/fetch/supplier.hpp"

#include "agent/fetch/supply/direct_supplier.hpp"
#include "agent/fetch/supply/gateway_supplier.hpp"

namespace stoker::fetch {

std::unique_ptr<Supplier> make_supplier(const WorkOrder& order, Gateway* gateway) {
  if (gateway != nullptr) return make_gateway_supplier(*gateway);
  return std::make_unique<DirectSupplier>(order.job);
}

}  // namespace stoker::fetch
