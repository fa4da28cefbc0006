#include "platform/trust_store.hpp"

#include "platform/windows/win32.hpp"

#include <wincrypt.h>

namespace stoker::platform {

// The user's view of the store includes the machine's, and what group policy has added.
http::TrustedRoots system_roots() {
  http::TrustedRoots roots;
  HCERTSTORE store = ::CertOpenSystemStoreW(0, L"ROOT");
  if (store == nullptr) return roots;
  for (PCCERT_CONTEXT next = nullptr;
       (next = ::CertEnumCertificatesInStore(store, next)) != nullptr;)
    roots.certificates.emplace_back(reinterpret_cast<const char*>(next->pbCertEncoded),
                                    next->cbCertEncoded);
  ::CertCloseStore(store, 0);
  return roots;
}

}  // namespace stoker::platform
