#pragma once

#include "agent/fetch/supplier.hpp"

namespace stoker::fetch {

// For a worker in a fresh machine. It asks supply_services(), and reads what those hand over.
std::unique_ptr<Supplier> make_gateway_supplier(Gateway& gateway);

}  // namespace stoker::fetch
