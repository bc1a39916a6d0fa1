#include "Driver.h"

#include <sstream>

static std::string canonicalFeature(std::string Feature) {
  if (Feature[0] != '+' && Feature[0] != '-')
    Feature.insert(0, "+");
  return Feature;
}

std::string canonicalFeatures(const std::string &List) {
  std::string Result;
  std::istringstream Stream(List);
  for (std::string Feature; std::getline(Stream, Feature, ',');)
    if (!Feature.empty())
      Result += (Result.empty() ? "" : ",") + canonicalFeature(Feature);
  return Result;
}
