#pragma once

#include <string>

/// What -mattr says, as the back ends want it: "+a,-b".
std::string canonicalFeatures(const std::string &List);

/// The back end's own name for a processor that goes by another, or null.
const char *aarch64Alias(const std::string &Name);
const char *riscvAlias(const std::string &Name);
const char *x86Alias(const std::string &Name);
