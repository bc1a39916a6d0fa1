#include "journal.hpp"

#include "culprit/bisect/json_fields.hpp"
#include "culprit/core/error.hpp"

#include <fcntl.h>

#include <boost/json.hpp>

namespace json = boost::json;

namespace culprit::bisect {

BOOST_DESCRIBE_ENUM(Observation::State, ran, conflict, unbuildable, no_test, not_run, broken_host)
BOOST_DESCRIBE_STRUCT(Question, (), (probe, runs, worker))
BOOST_DESCRIBE_STRUCT(Sighting, (), (failure, count))
BOOST_DESCRIBE_STRUCT(Observation, (), (state, detail, passes, failures, log, worker, is_disabled))

Journal::Journal(fs::path file) : file_(std::move(file)) {
  // A search that was given up leaves its journal.
  constexpr std::chrono::days given_up{30};
  std::error_code ignored;
  for (const fs::directory_entry &other : fs::directory_iterator(file_.parent_path(), ignored))
    if (other.last_write_time(ignored) + given_up < fs::file_time_type::clock::now())
      fs::remove(other, ignored);

  std::string text = fs::exists(file_) ? read_file(file_) : "";
  json::parse_options options;
  options.allow_invalid_utf8 = true; // a tool's message is kept as it came
  for (std::string_view line : lines_of(text)) {
    try {
      json::value entry = json::parse(line, {}, options);
      if (const json::value *worker = entry.as_object().if_contains("barred")) {
        barred_.push_back(json::value_to<std::string>(*worker));
        continue;
      }
      if (const json::value *targets = entry.as_object().if_contains("targets")) {
        targets_ = json::value_to<Strings>(*targets);
        continue;
      }
      // A journal that was begun before probes could apply commits lacks that key.
      entry.at("question").at("probe").as_object().emplace("applies", json::array());
      auto question = json::value_to<Question>(entry.at("question"));
      if (const json::value *key = entry.as_object().if_contains("order")) {
        open_orders_[question] = json::value_to<std::string>(*key);
        continue;
      }
      unused_.push_back({question, json::value_to<Observation>(entry.at("observation"))});
      open_orders_.erase(question);
    } catch (const std::exception &) {
      continue; // cut short by a crash
    }
  }
  std::erase_if(open_orders_, [](const auto &order) { return order.second.empty(); });
  std::erase_if(unused_,
                [&](const Entry &entry) { return has(barred_, entry.observation.worker); });
  for (const Entry &entry : unused_)
    probes_.push_back(entry.question.probe);
}

std::optional<Observation> Journal::take(const Question &question) {
  auto found = std::ranges::find(unused_, question, &Entry::question);
  if (found == unused_.end())
    return std::nullopt;
  Observation observation = std::move(found->observation);
  unused_.erase(found);
  return observation;
}

void Journal::record(const Question &question, const Observation &observation) const {
  json::object entry{{"question", json::value_from(question)},
                     {"observation", json::value_from(observation)}};
  append(json::serialize(entry));
}

void Journal::keep(const Question &question, const Observation &observation) {
  record(question, observation);
  unused_.push_back({question, observation});
}

bool Journal::holds(const Question &question) const {
  return std::ranges::find(unused_, question, &Entry::question) != unused_.end();
}

void Journal::record_order(const Question &question, const std::string &key) const {
  json::object entry{{"question", json::value_from(question)}, {"order", key}};
  append(json::serialize(entry));
}

void Journal::record_targets(const Strings &targets) const {
  append(json::serialize(json::object{{"targets", json::value_from(targets)}}));
}

void Journal::bar(const std::string &worker) const {
  append(json::serialize(json::object{{"barred", worker}}));
}

void Journal::append(const std::string &line) const {
  fs::create_directories(file_.parent_path());
  Fd fd = open_file(file_, O_WRONLY | O_CREAT | O_APPEND);
  // The line break comes first, so that a line cut short does not spoil the next.
  if (!write_all(fd.get(), "\n" + line))
    throw Error("cannot write {}: {}", file_.string(), last_error());
}

} // namespace culprit::bisect
