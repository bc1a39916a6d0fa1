#include "store/case_life.hpp"
#include "support/catch.hpp"
#include "support/tools.hpp"

using namespace culprit;
using namespace culprit::store;
using namespace culprit::store::event;
using culprit::testing::error_of;

namespace {

using Events = std::vector<Event>;

Events operator+(Events first, const Events &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Case after(const Events &events) {
  Case one{.id = 1, .bad = "b"};
  Time time = 0;
  for (const Event &event : events)
    one = store::apply(one, event, ++time);
  return one;
}

/// The state, whether it is red, and the verdict and the culprit if there are any.
std::string standing_of(const Case &one) {
  Strings words{std::string(name_of(one.state)), one.closed == 0 ? "open" : "closed", one.verdict,
                one.culprit};
  std::erase(words, "");
  return join(words, " ");
}

const Events running{Started{}};
const Events early = running + Events{EarlyAnswer{"revert", "e"}};
const Events answered =
    running + Events{Answered{.verdict = "regression", .culprit = "c"}, Finished{}};

} // namespace

TEST_CASE("each event leads from each state to the right one") {
  auto [before, event, standing] = GENERATE(table<Events, Event, std::string>({
      {{}, Started{}, "running open"},
      {{}, Finished{}, "queued open"},
      {{}, EarlyAnswer{"revert", "e"}, "queued open"},
      {{}, SetBack{"disk", 4}, "queued open"},
      {{}, Cancelled{}, "cancelled closed"},
      {{}, BuilderPassed{"x", "g"}, "cancelled closed"},
      {running, Paused{}, "queued open"},
      {running, Requeued{}, "queued open"},
      {running, SetBack{"disk", 4}, "queued open"},
      {running, SetBack{"refused", 0}, "failed open"},
      {running, TipMoved{"t", "f"}, "running open"},
      {running, Closed{"a newer push"}, "cancelled closed"},
      {early, EarlyAnswer{"revert", "other"}, "running open e"},
      {early, Paused{}, "queued open e"},
      {early, SetBack{"refused", 0}, "failed open"},
      {early, Answered{.verdict = "flaky"}, "running open flaky"},
      {running + Events{Cancelled{}}, Finished{}, "cancelled closed"},
      {running + Events{Cancelled{}}, Retried{}, "queued open"},
      {running + Events{Cancelled{}}, Reported{}, "cancelled open"},
      {running + Events{SetBack{"refused", 0}}, Retried{}, "queued open"},
      {answered, Started{}, "done open regression c"},
      {answered, Reported{}, "done open regression c"},
      {answered, TipMoved{"t", ""}, "done open regression c"},
      {answered, TipMoved{"t", "f"}, "queued open regression c"},
      {answered, Doubted{}, "queued open"},
      {answered, Retried{}, "queued open regression c"},
      {answered, Cancelled{}, "done closed regression c"},
      {answered, Fixed{"g"}, "done closed regression c"},
      {answered, Merged{2}, "done closed regression c"},
      {answered, BuilderPassed{"x", "g", true}, "queued closed regression c"},
      {answered + Events{Retried{}, Started{}}, SetBack{"refused", 0}, "failed open regression c"},
      {answered + Events{Cancelled{}}, Reported{}, "done open regression c"},
      {answered + Events{Closed{"forgotten"}}, Reported{}, "done open regression c"},
      {answered + Events{Fixed{"g"}}, Reported{}, "done closed regression c"},
      {answered + Events{Fixed{"g"}}, Retried{}, "queued closed regression c"},
      {answered + Events{Merged{2}}, Reported{}, "done closed regression c"},
  }));
  CAPTURE(standing_of(after(before)), event.index());
  CHECK(standing_of(after(before + Events{event})) == standing);
}

TEST_CASE("what a person cannot have is refused, with the reason") {
  auto [events, reason] = GENERATE(table<Events, std::string>({
      {running + Events{Retried{}}, "cancel it first"},
      {answered + Events{Cancelled{}, Cancelled{}}, "closed already"},
      {answered + Events{Merged{2}, Retried{}}, "part of case 2"},
      {answered + Events{Merged{2}, Cancelled{}}, "part of case 2"},
  }));
  CHECK_THAT(error_of([&events = events] { after(events); }), has_text(reason));
}

TEST_CASE("a case fails only after its attempts are used up, and a retry gives them back") {
  const Events attempt{Started{}, SetBack{"disk", 2}};
  CHECK(after(attempt).state == Case::State::queued);
  CHECK(after(attempt + attempt).state == Case::State::failed);
  CHECK(after(attempt + attempt + Events{Retried{}} + attempt).state == Case::State::queued);
}

TEST_CASE("comments are composed anew after each event that may change them") {
  const Events composed = answered + Events{CommentsComposed{}};
  CHECK(after(composed + Events{Reported{false}, TipMoved{"t"}}).published);
  for (const Event &event : Events{Reported{true}, Doubted{}, Fixed{"g"}, Cancelled{}, Merged{2}})
    CHECK_FALSE(after(composed + Events{event}).published);
}

TEST_CASE("builds on the fleet are remembered until they are cancelled") {
  const Events ordered = running + Events{SearchBegun{"t", true}, Cancelled{}};
  CHECK(after(ordered).orders_for == "b");
  CHECK(after(ordered + Events{OrdersCancelled{}}).orders_for.empty());
}
