find_package(SQLite3 3.35 REQUIRED)

daemon_library(store
  builds.cpp case_life.cpp cases.cpp database.cpp inbox.cpp outbox.cpp schema.cpp search.cpp
  sightings.cpp store.cpp tables.cpp)
target_link_libraries(culprit_store PUBLIC culprit::triage PRIVATE Boost::json SQLite::SQLite3)
