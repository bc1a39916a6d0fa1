// Which source file defines a GoogleTest case. That file is the test, as far as history goes.
#pragma once

#include "culprit/bisect/suite.hpp"
#include "culprit/core/pattern.hpp"

#include <map>

namespace culprit::bisect {

class UnitTestSource {
public:
  UnitTestSource(const Repository &repository, const UnitTest &test);

  /// Empty if no file of the tree has a `TEST` macro with the case's name.
  const std::string &file_in(const Id &tree);

private:
  bool defines_case(const Id &tree, const Change &file);

  const Repository &repository_;
  std::string folder_;
  Pattern definition_;
  std::map<Id, std::string> files_; ///< by the hash of the folder
  std::map<Id, bool> blobs_;
};

} // namespace culprit::bisect
