#pragma once

#include <cstdint>
#include <string>

namespace skua {

/// What the machine has, or the container if that is less.
int64_t usableMemory();
int usableCores();

std::string secureRandomBytes(size_t count);

}  // namespace skua
