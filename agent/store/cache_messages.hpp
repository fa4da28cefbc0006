#pragma once

#include "agent/expression/value.hpp"
#include "common/result.hpp"

// The CacheService's messages as protobuf, which sccache speaks where other clients speak JSON.
// Both ways a message is the value that its JSON form would be.
namespace stoker::store {

inline constexpr std::string_view kProtobufType = "application/protobuf";

inline constexpr std::string_view kLookUpMethod = "GetCacheEntryDownloadURL";
inline constexpr std::string_view kReserveMethod = "CreateCacheEntry";
inline constexpr std::string_view kFinishMethod = "FinalizeCacheEntryUpload";

Result<Value> decode_cache_request(std::string_view method, std::string_view bytes);
std::string encode_cache_reply(const Object& reply);

}  // namespace stoker::store
