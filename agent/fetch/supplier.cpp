#include "agent/fetch/supplier.hpp"

#include <stdexcept>

#include "agent/fetch/supply/direct_supplier.hpp"

namespace stoker::fetch {

std::unique_ptr<Supplier> make_supplier(const WorkOrder& order, Gateway* gateway) {
  if (gateway != nullptr) throw std::logic_error("no supplier works through a gateway yet");
  return std::make_unique<DirectSupplier>(order.job);
}

}  // namespace stoker::fetch
