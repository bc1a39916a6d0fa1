// Finds stored cases by what people remember of them.
#pragma once

#include "store/records.hpp"

namespace culprit::store {

class Database;

/// A case has to match each field that is set. A text matches as a part, in either case.
struct CaseFilter {
  enum class State : std::uint8_t { open, closed, all };
  State state = State::all;
  /// Each word has to be in a test, a failure's message, a culprit's subject or author, a builder
  /// or a verdict, or else name a commit or a pull request.
  std::string words;
  std::string test;
  std::string commit; ///< the start of the hash of a culprit, or of a commit after good
  std::string author; ///< of a culprit, or of any commit in the range while there is none
  long pull_request = 0;
  std::string builder;
  std::string verdict; ///< of any finding, in full
  Key before = 0;      ///< only cases with smaller keys
};

/// Newest first.
std::vector<Case> search_cases(Database &database, const CaseFilter &filter, size_t most);

/// A test that has been found flaky, with the number of its cases and the latest of them.
struct FlakyTest {
  std::string test;
  std::int64_t cases = 0;
  Key last_case = 0;
  Time last_seen = 0;
};

/// Those with the most cases first.
std::vector<FlakyTest> flaky_tests(Database &database, size_t most);

} // namespace culprit::store
