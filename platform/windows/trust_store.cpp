#include "platform/trust_store.hpp"

#include <memory>

#include "platform/windows/win32.hpp"

#include <wincrypt.h>

namespace stoker::platform {
namespace {

struct CryptoApiDeleter {
  void operator()(HCERTSTORE store) const { ::CertCloseStore(store, 0); }
  void operator()(PCCERT_CONTEXT certificate) const { ::CertFreeCertificateContext(certificate); }
  void operator()(PCCERT_CHAIN_CONTEXT chain) const { ::CertFreeCertificateChain(chain); }
};
template <class T>
using CryptoApiObject = std::unique_ptr<T, CryptoApiDeleter>;

Result<> check_for_tls_server(PCCERT_CHAIN_CONTEXT chain, const std::string& name) {
  auto wide_name = widen(name);
  SSL_EXTRA_CERT_CHAIN_POLICY_PARA server{};
  server.cbSize = sizeof(server);
  server.dwAuthType = AUTHTYPE_SERVER;
  server.pwszServerName = name.empty() ? nullptr : wide_name.data();
  CERT_CHAIN_POLICY_PARA policy{.cbSize = sizeof(policy), .pvExtraPolicyPara = &server};
  CERT_CHAIN_POLICY_STATUS status{.cbSize = sizeof(status)};
  if (!::CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_SSL, chain, &policy, &status))
    return cannot("check its chain");
  if (status.dwError != 0) return machine_error(windows_error(status.dwError).message());
  return success();
}

// A new machine's store has few roots. Windows fetches the others while it builds a chain, as it
// does an intermediate that the server has left out. Revocation is not looked up, as on Linux.
Result<> verify_chain(const Strings& sent, const std::string& name) {
  const CryptoApiObject<void> store(::CertOpenStore(CERT_STORE_PROV_MEMORY, 0, 0, 0, nullptr));
  if (!store) return cannot("make a store for certificates");
  CryptoApiObject<const CERT_CONTEXT> own;
  for (const auto& der : sent) {
    PCCERT_CONTEXT added = nullptr;
    if (!::CertAddEncodedCertificateToStore(
            store.get(), X509_ASN_ENCODING, reinterpret_cast<const BYTE*>(der.data()),
            static_cast<DWORD>(der.size()), CERT_STORE_ADD_ALWAYS, own ? nullptr : &added))
      return cannot("read it");
    if (!own) own.reset(added);
  }
  if (!own) return machine_error("there is none");

  std::string purpose = szOID_PKIX_KP_SERVER_AUTH;
  char* purposes = purpose.data();
  CERT_CHAIN_PARA wanted{.cbSize = sizeof(wanted),
                         .RequestedUsage = {USAGE_MATCH_TYPE_AND, {1, &purposes}}};
  PCCERT_CHAIN_CONTEXT built = nullptr;
  if (!::CertGetCertificateChain(nullptr, own.get(), nullptr, store.get(), &wanted, 0, nullptr,
                                 &built))
    return cannot("build its chain");
  const CryptoApiObject<const CERT_CHAIN_CONTEXT> chain(built);
  return check_for_tls_server(chain.get(), name);
}

}  // namespace

// The user's view of the store includes the machine's, and what group policy has added.
http::TrustedRoots system_roots() {
  http::TrustedRoots roots{.verify = verify_chain};
  const CryptoApiObject<void> store(::CertOpenSystemStoreW(0, L"ROOT"));
  if (!store) return roots;
  for (PCCERT_CONTEXT next = nullptr;
       (next = ::CertEnumCertificatesInStore(store.get(), next)) != nullptr;)
    roots.certificates.emplace_back(reinterpret_cast<const char*>(next->pbCertEncoded),
                                    next->cbCertEncoded);
  return roots;
}

}  // namespace stoker::platform
