#include "agent/executor/fresh/clean_environment.hpp"

#include <algorithm>

#include "common/http/url.hpp"

namespace stoker::executor::fresh {
namespace {

// Names in capitals, each of which may end in "*".
constexpr std::string_view kToolchainFolders =
    "CARGO_HOME RUSTUP_HOME PYENV_ROOT RBENV_ROOT NVM_DIR VOLTA_HOME SDKMAN_DIR ASDF_DIR "
    "ASDF_DATA_DIR CONDA MAMBA_ROOT_PREFIX JAVA_HOME* GOROOT* DOTNET_ROOT ANDROID_HOME "
    "ANDROID_SDK_ROOT ANDROID_NDK* VCPKG_ROOT VCPKG_INSTALLATION_ROOT CUDA_HOME CUDA_PATH* "
    "ROCM_PATH HIP_PATH ONEAPI_ROOT MAVEN_HOME M2_HOME GRADLE_HOME";
constexpr std::string_view kNeededFiles =
    "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS PIP_CERT "
    "GIT_SSL_CAINFO GIT_SSL_CAPATH CARGO_HTTP_CAINFO AWS_CA_BUNDLE CONDA_SSL_VERIFY "
    "NPM_CONFIG_CAFILE LD_LIBRARY_PATH LOCALE_ARCHIVE TZDIR";
constexpr std::string_view kOthers =
    "PATH USER LOGNAME SHELL LANG LANGUAGE LC_* TZ HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY "
    "NO_PROXY "
    // Mirrors of packages.
    "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST UV_INDEX_URL UV_DEFAULT_INDEX "
    "UV_NATIVE_TLS NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER CONDA_CHANNEL_ALIAS "
    "MAMBA_CHANNEL_ALIAS GOPROXY GOSUMDB GONOSUMDB GOPRIVATE RUSTUP_DIST_SERVER RUSTUP_UPDATE_ROOT "
    // Accelerators and compilers.
    "CUDA_* NVIDIA_* NCCL_* HIP_* HSA_* ROCM_* ROCR_* ZE_* CC CXX FC CPATH LIBRARY_PATH "
    "PKG_CONFIG_PATH CMAKE_PREFIX_PATH RUSTUP_TOOLCHAIN PYENV_VERSION "
    // What configures a runner or describes its image.
    "ACTIONS_RUNNER_* ACTIONS_ALLOW_* FORCE_JAVASCRIPT_* RUNNER_* IMAGEOS IMAGEVERSION "
    // Windows, and the developer prompt.
    "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS COMPUTERNAME USERNAME USERDOMAIN PUBLIC "
    "ALLUSERSPROFILE PROGRAMDATA PROGRAMFILES* PROGRAMW6432 COMMONPROGRAM* PROCESSOR_* "
    "NUMBER_OF_PROCESSORS PSMODULEPATH DRIVERDATA CHOCOLATEYINSTALL INCLUDE LIB LIBPATH VSCMD_* "
    "VSINSTALLDIR VCINSTALLDIR VCTOOLS* WINDOWSSDK* WINDOWSLIBPATH UNIVERSALCRTSDKDIR UCRTVERSION "
    "VISUALSTUDIOVERSION USERDNSDOMAIN PSEXECUTIONPOLICYPREFERENCE POWERSHELL_TELEMETRY_OPTOUT "
    "POWERSHELL_UPDATECHECK DOTNET_CLI_TELEMETRY_OPTOUT WINE*";
// A family of names, such as NVIDIA_*, may have a credential among them.
constexpr std::array kSecretWords{"TOKEN",      "KEY",  "SECRET", "PASS",
                                  "CREDENTIAL", "AUTH", "_INPUT_"};

template <class Patterns>
bool matches_any(const std::string& name, const Patterns& patterns, bool minds_secrets) {
  const auto is_in_name = [&](const char* word) { return contains(name, word); };
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    if (!pattern.ends_with('*')) return name == pattern;
    pattern.remove_suffix(1);
    return name.starts_with(pattern) &&
           !(minds_secrets && std::ranges::any_of(kSecretWords, is_in_name));
  });
}

Strings values_of(const Environment& environment, std::string_view names) {
  const auto patterns = split(names, ' ');
  Strings values;
  for (const auto& [name, value] : environment) {
    if (!matches_any(to_upper(name), patterns, true)) continue;
    for (const auto part : split(value, platform::system().path_separator))
      values.emplace_back(part);
  }
  return values;
}

}  // namespace

Environment clean_environment(const Environment& runners, const IsolationSettings& settings) {
  const auto usual = concat(kToolchainFolders, " ", kNeededFiles, " ", kOthers);
  const auto patterns = split(usual, ' ');
  const auto spelt = [&](const std::string& name) {
    return runners.key_case() == KeyCase::exact ? name : to_upper(name);
  };
  Strings passed;
  for (const auto& pattern : settings.passed_variables) passed.push_back(spelt(pattern));
  Environment clean;
  for (const auto& [name, value] : runners) {
    if (matches_any(to_upper(name), patterns, true) || matches_any(spelt(name), passed, false) ||
        settings.environment.contains(name))
      clean.set(name, value);
  }
  return clean;
}

Strings toolchain_folders_in(const Environment& environment) {
  return values_of(environment, kToolchainFolders);
}

Strings needed_files_in(const Environment& environment) {
  auto files = values_of(environment, kNeededFiles);
  // A mirror of packages may be a folder.
  for (const auto* name :
       {"CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"}) {
    if (const auto& url = environment.get(name); url.starts_with("file:///"))
      files.push_back(http::percent_decode(replace_all(url, "file://", "")));
  }
  return files;
}

}  // namespace stoker::executor::fresh
